"""Every command with Auto, from a shell and from Python, at each size. It needs an idle machine."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from benchmarks.apart import apart, command, cost, timed
from benchmarks.datasets import load
from benchmarks.harness import print_table, remembered
from benchmarks.scale import SIZES, fitted, problem
from fewlabel.report import write_report

JOBS = ("label", "predict", "suggest", "evaluate", "report")


def _jobs(kind, rows):
    """An evaluation takes five more fits, so at a million rows only the quickest input gets one."""
    return JOBS if rows < 1_000_000 or kind == "dense" else JOBS[:3]


def _write_files(kind, rows, folder):
    """Returns the words that name the input, and those that name new rows."""
    data, shown = problem(kind, rows)
    known = np.flatnonzero(shown >= 0)
    if kind == "words":
        sparse.save_npz(folder / "rows.npz", data.x, compressed=False)
        pl.DataFrame({"row": known, "label": shown[known]}).write_csv(folder / "labels.csv")
        return "rows.npz --labels labels.csv", "rows.npz"
    labels = pl.Series(shown).replace(-1, None)
    pl.DataFrame(data.x).with_columns(id=pl.int_range(rows), label=labels).write_parquet(
        folder / "rows.parquet"
    )
    if data.edges is None:
        return "rows.parquet --target label --id id", "rows.parquet"
    pl.DataFrame(data.edges, schema=["source", "target"]).write_csv(folder / "edges.csv")
    return "rows.parquet --target label --id id --edges edges.csv", "rows.parquet"


def _in_python(kind, rows):
    """The seconds that each job adds to those before it."""

    def jobs(data, shown, folder):
        model, seconds = timed(lambda: fitted("auto", data, shown))
        others = {
            "predict": lambda: model.predict(data.x),
            "suggest": lambda: model.suggest(20),
            "evaluate": lambda: model.insights.evaluation,
            "report": lambda: write_report(model, Path(folder, "report.html")),
        }
        return {"label": seconds} | {name: timed(others[name])[1] for name in _jobs(kind, rows)[1:]}

    with tempfile.TemporaryDirectory() as folder:
        jobs(*problem(kind, 200, 2), folder)
        return jobs(*problem(kind, rows), folder)


@remembered
def in_python(kind, rows):
    return apart(_in_python, kind, rows)


@remembered
def by_command(kind, rows):
    with tempfile.TemporaryDirectory() as folder:
        table, new = _write_files(kind, rows, Path(folder))
        lines = {
            "label": f"label {table} -o out.parquet --save model",
            "predict": f"predict model {new} -o out.parquet",
            "suggest": f"suggest {table}",
            "evaluate": f"evaluate {table}",
            "report": f"label {table} -o out.parquet --report report.html",
        }
        return {name: command(lines[name], folder) for name in _jobs(kind, rows)}


def sizes():
    def rows(measure, show):
        for kind in "dense", "words", "linked":
            for name, size in SIZES.items():
                found = measure(kind, size)
                yield [kind, name, *(show(found[job]) if job in found else "-" for job in JOBS)]

    print_table("Commands, seconds / GB", ["Input", "Rows", *JOBS], rows(by_command, cost))
    print_table("In Python, seconds", ["Input", "Rows", *JOBS], rows(in_python, float))


@remembered
def labelled(method, seed):
    """Cora as two CSV files, with the public 140 labels and no others."""
    data = load("cora")
    ids, shown = np.char.add("paper-", np.arange(len(data.y)).astype(str)), data.showing(data.split["train"])
    papers = pl.DataFrame(data.x.toarray().astype(int)).with_columns(
        id=ids, topic=pl.Series([f"topic {code}" if code >= 0 else None for code in shown])
    )
    with tempfile.TemporaryDirectory() as scratch:
        papers.write_csv(Path(scratch, "papers.csv"))
        pl.DataFrame(ids[data.edges], schema=["source", "target"]).write_csv(Path(scratch, "cites.csv"))
        words = "label papers.csv --target topic --id id --edges cites.csv -o out.csv"
        words += f" --method {method} --seed {seed}"
        seconds = command(words, scratch)["seconds"]
        predicted = (
            pl.read_csv(Path(scratch, "out.csv"))["predicted_label"].str.strip_prefix("topic ").cast(int)
        )
    return [data.accuracy(predicted.to_numpy(), data.split["test"]), seconds]


def cora():
    rows = (
        [method, *np.mean([labelled(method, seed) for seed in range(5)], axis=0)]
        for method in ("gam", "auto")
    )
    print_table(
        "fewlabel label on Cora, five seeds", ["Method", "Test accuracy", "Seconds, with start-up"], rows
    )


PARTS = (cora, sizes)
