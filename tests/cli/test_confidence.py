import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs

AUTO = "--target kind --method auto --effort fast"


@pytest.fixture
def parts(run):
    """parts.csv: six kinds, of which the first three have eight labels each."""
    x, truth = make_blobs(600, 6, centers=6, random_state=1)
    names = np.array(["bolt", "nut", "=washer", "gear", "pin", "cog"])[truth]
    rows = np.concatenate([np.flatnonzero(truth == code)[:8] for code in range(3)])
    kinds = pl.Series(names).scatter(np.setdiff1d(np.arange(600), rows), None)
    pl.DataFrame(x.round(3)).with_columns(id=pl.int_range(600), kind=kinds).write_csv("parts.csv")
    return names


def test_unfamiliar_rows_are_blank_counted_and_shown(run, parts):
    summary = run(f"label parts.csv {AUTO} --save model --report report.html")
    run("predict model parts.csv -o new.csv")
    outside = np.isin(parts, ["gear", "pin", "cog"])
    for result in map(pl.read_csv, ("parts.labelled.csv", "new.csv")):
        blank = result["predicted_label"].is_null()
        assert (
            blank.equals(result["label_source"] == "unfamiliar")
            and np.mean(blank.to_numpy() == outside) > 0.9
        )
    count = pl.read_csv("parts.labelled.csv")["predicted_label"].null_count()
    assert f"{count} unfamiliar" in summary and summary.partition("Typical")[2].count("\n  id ") == 3
    assert "seem to be of no labelled class" in Path("report.html").read_text()
    assert "It is unfamiliar" in run(f"explain parts.csv {AUTO} --row {outside.argmax()}")


def test_they_can_be_a_class_or_be_ruled_out(run, parts):
    run(f"label parts.csv {AUTO} --other misc -o other.csv --details --precision 0.8 --report report.html")
    assert pl.read_csv("other.csv")["probability_of_misc"].mean() == pytest.approx(0.5, abs=0.08)
    assert "unfamiliar" not in run(f"label parts.csv {AUTO} --closed")
    assert " --closed" in run(f"suggest parts.csv {AUTO} --closed")
    assert "Only the auto method" in run("label parts.csv --target kind --other misc", fails=True)


def test_details_give_the_runner_up_the_probabilities_and_the_suspects(run, parts):
    table = pl.read_csv("parts.csv")
    wrong = table["kind"].index_of("bolt")
    table.with_columns(table["kind"].scatter(wrong, "nut")).write_csv("parts.csv")
    run(f"label parts.csv {AUTO} --closed --details -o out.parquet --save model")
    result = pl.read_parquet("out.parquet")
    chances = result.select(pl.selectors.starts_with("probability_of_"))
    assert chances.sum_horizontal().to_numpy() == pytest.approx(1, abs=1e-3)
    assert chances.max_horizontal().equals(result["confidence"])
    for row in result.filter(label_source="predicted").iter_rows(named=True):
        assert row[f"probability_of_{row['runner_up']}"] == sorted(row[name] for name in chances.columns)[-2]
    assert result["looks_like"].drop_nulls().to_list() == ["bolt"] == [result["looks_like"][wrong]]
    assert "earlier run: predicted_label" in (again := run(f"label out.parquet {AUTO} --closed"))
    assert "probability_of_nut" not in again.partition("Left out")[0]
    run("predict model parts.csv --details -o new.csv")
    assert set(pl.read_csv("new.csv").columns) == set(result.columns) - {"looks_like"}


def test_checked_rows_give_the_shares_of_the_whole_table(run, parts):
    rows = np.random.default_rng(0).permutation(600)[:150]
    pl.DataFrame({"id": rows, "kind": parts[rows]}).write_csv("answers.csv")
    command = f"evaluate parts.csv {AUTO} --truth answers.csv"
    for share in json.loads(run(f"{command} --json"))["shares"].values():
        assert share["low"] <= 1 / 6 <= share["high"] < share["low"] + 0.08
    assert "(no labelled class)" in run(command)


def test_where_one_class_dominates_the_verdict_leads_with_the_other(run):
    x, truth = make_blobs([940, 60], centers=[[0, 0], [4, 0]], random_state=0)
    kinds = pl.Series(np.array(["fine", "fraud"])[truth]).scatter(np.arange(300, 1000), None)
    pl.DataFrame(x).with_columns(kind=kinds).write_csv("cards.csv")
    first, second, third, *_ = run(f"evaluate cards.csv {AUTO}").splitlines()
    assert first.startswith("It finds") and "that it calls fraud are right" in first
    assert "accuracy says little" in second and "macro-F1" in third
