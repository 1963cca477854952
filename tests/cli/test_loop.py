import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

from fewlabel import Classifier
from fewlabel.data.files.load import load_inputs
from fewlabel.data.files.read import read_table
from fewlabel.data.files.sources import SourceFiles

AUTO = "--method auto --effort fast"


def read(path):
    return read_table(Path(path)).cells


def by_position(sheet):
    return pl.Series(np.where(sheet["x"].cast(float) > 10, "dog", "cat"))


def fill_in(path, answer=by_position):
    sheet = read(path)
    name = next(column.name for column in sheet if column.is_null().all())
    sheet = sheet.with_columns(answer(sheet).alias(name))
    sheet.write_csv(path)
    return sheet


def next_command(summary):
    return re.search(r"    fewlabel (.*)", summary)[1]


@pytest.fixture
def bare(pets):
    """The pets with neither ids nor labels."""
    read("pets.csv").drop("id", "kind").write_csv("bare.csv")
    return pets


def test_two_rounds_from_no_labels_to_an_estimate(run, bare):
    command = next_command(run("suggest bare.csv -n 8"))
    assert read("bare.round-1.csv").columns == ["label", "x", "y", "chosen_by", "row_key"]
    first = fill_in("bare.round-1.csv")
    assert first["chosen_by"].to_list() == ["suggested"] * 6 + ["random"] * 2

    command = next_command(run(command.replace("label", "suggest", 1) + " -n 12"))
    second = fill_in("bare.round-2.csv")
    assert not set(first["row_key"]) & set(second["row_key"])

    summary = run(f"{command} --save model")
    assert "20 given" in summary
    assert read("bare.labelled.csv")["predicted_label"].to_list() == bare
    model = Classifier.load("model")
    assert model.feature_names_in_.tolist() == ["x", "y"]

    found = json.loads(run(command.replace("label", "evaluate", 1) + " --json"))
    assert (found["scored_rows"], found["too_few"]) == (5, True)
    assert found["methods"]["spreading"]["accuracy"]["value"] == 1


def test_a_sheet_survives_sorting_new_columns_and_a_spreadsheet(run, bare):
    run("suggest bare.csv --target kind -n 20")
    fill_in("bare.round-1.csv").cast({"x": float, "y": float}).reverse().write_csv("bare.round-1.csv")
    table = read("bare.csv").cast(pl.Float64).sort("y").select("y", "x", seen=pl.lit("yes"))
    table.write_csv("bare.csv", float_precision=4)
    assert "20 given" in run("label bare.csv --target kind --labels bare.round-1.csv")
    assert read("bare.labelled.csv")["predicted_label"].to_list() == by_position(table).to_list()


def test_edited_rows_lose_their_labels_openly(run, bare):
    run("suggest bare.csv -n 30")
    fill_in("bare.round-1.csv")
    table = read("bare.csv")
    table.with_columns(table["y"].scatter(0, "0.5")).write_csv("bare.csv")
    assert "dropped 1 of 30 labels" in run("label bare.csv --labels bare.round-1.csv")
    table.with_columns(y=pl.lit(1)).write_csv("bare.csv")
    assert "match no row" in run("label bare.csv --labels bare.round-1.csv", fails=True)


def test_ids_that_a_spreadsheet_mangled_do_no_harm(run, pets):
    command = next_command(run("suggest pets.csv --target kind -n 10"))
    fill_in("pets.round-1.csv").cast({"id": int}).write_csv("pets.round-1.csv")
    assert "12 given" in run(command)
    assert read("pets.labelled.csv")["predicted_label"].to_list() == pets


def test_the_keys_of_one_id_column_do_not_match_another(run, pets):
    read("pets.csv").with_columns(tag=pl.col("id").reverse()).write_csv("pets.csv")
    run("suggest pets.csv --target kind --id tag -n 10")
    fill_in("pets.round-1.csv")
    assert "12 given" in run("label pets.csv --target kind --labels pets.round-1.csv")
    assert read("pets.labelled.csv")["predicted_label"].to_list() == pets


def test_identical_rows_have_keys_of_their_own(run, bare):
    pl.concat([read("bare.csv")] * 2).write_csv("bare.csv")
    command = next_command(run("suggest bare.csv -n 50"))
    fill_in("bare.round-1.csv")
    assert "50 given" in run(command)


def test_a_workbook_gets_a_workbook_that_reads_back(run, pets):
    run("label pets.csv --target kind -o book.xlsx")
    command = next_command(run("suggest book.xlsx --target kind -n 4"))
    assert read("book.round-1.xlsx").columns == ["id", "kind", "x", "y", "chosen_by", "row_key"]
    assert "has no label filled in" in run(command)


def test_how_a_row_was_chosen_is_never_a_feature(run, pets):
    chosen = pl.Series(["suggested"] * 15 + ["random"] * 15)
    read("pets.csv").with_columns(chosen_by=chosen).write_csv("pets.csv")
    inputs = load_inputs(SourceFiles(Path("pets.csv"), "kind"), {})
    assert (inputs.X.columns, inputs.suggested.tolist()) == (["id", "x", "y"], list(range(15)))


def test_links_alone(run):
    Path("e.txt").write_text("".join(f"{c}{i} {c}{j}\n" for c in "ab" for i in range(6) for j in range(i)))
    command = next_command(run("suggest --edges e.txt -n 4"))
    fill_in("e.round-1.csv", lambda sheet: sheet["id"].str.head(1))
    run(command)
    assert read("e.labelled.csv").sort("id")["predicted_label"].to_list() == ["a"] * 6 + ["b"] * 6


def test_a_sheet_adds_to_the_labels_of_folders(run):
    for name, shade in {"dark/a": 0, "light/b": 255, **{str(s): s for s in range(5, 250, 20)}}.items():
        Path("photos", name).parent.mkdir(exist_ok=True, parents=True)
        Image.new("L", (4, 4), shade).save(f"photos/{name}.png")
    command = next_command(run("suggest photos --image-model none -n 3"))
    fill_in("photos.round-1.csv", lambda sheet: pl.lit("grey"))
    assert "5 given" in run(command)


def test_a_sheet_is_never_overwritten(run, pets):
    run("suggest pets.csv --target kind -n 4")
    filled = fill_in("pets.round-1.csv")
    assert "pets.round-2.csv" in run("suggest pets.csv --target kind")
    assert "may hold someone's labels" in run(
        "suggest pets.csv --target kind -o pets.round-1.csv", fails=True
    )
    assert read("pets.round-1.csv").equals(filled)


def test_evaluate_says_when_the_labels_are_too_few(run, pets):
    assert run("evaluate pets.csv --target kind").startswith("There are too few labels")
    assert json.loads(run("evaluate pets.csv --target kind --json"))["methods"] == {}


@pytest.mark.parametrize("id_columns", [["id"], []])
def test_evaluate_against_answers(run, pets, id_columns):
    table = read("pets.csv").select(
        *id_columns, "x", "y", pl.col("kind").replace_strict({"cat": -1, "dog": 1})
    )
    table.write_parquet("t.parquet")
    table.with_columns(kind=pl.Series([-1] * 15 + [1] * 8 + [-1] * 7)).reverse().write_csv("answers.csv")
    command = "evaluate t.parquet --target kind --truth answers.csv --unlabelled blank --against propagation"
    methods = json.loads(run(f"{command} --json"))["methods"]
    assert list(methods) == ["spreading", "propagation", "logistic regression"]
    assert methods["spreading"]["accuracy"]["value"] == 21 / 28
    assert methods["spreading"]["recall"]["1"]["value"] == 1
    assert re.search(r"Accuracy +28 +75% \(\d+-\d+\)", run(command))


def test_a_group_is_hidden_together_and_is_no_feature(run):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    noise = rng.normal(size=100) / 100
    pl.DataFrame({"person": people, "x": noise, "kind": people // 10}).write_csv("t.csv")

    def accuracy(options):
        found = json.loads(run(f"evaluate t.csv --target kind --json {options}"))
        return found["methods"]["logistic regression"]["accuracy"]["value"]

    assert accuracy("") > 0.9
    assert accuracy("--group person") < 0.7


def test_explain_names_the_rows_that_count(run, bare):
    lines = run("explain pets.csv --target kind --row 020").splitlines()
    assert lines[1].startswith("Predicted dog")
    assert "dog  (id 015)" in lines[3]
    read("pets.csv").drop("id").write_csv("t.csv")
    assert "Its label was given: cat" in run("explain t.csv --target kind --row 2")


def test_doubtful_rows_are_blank(run):
    x = np.linspace(-1, 1, 80).round(3)
    kind = pl.Series(["a" if own < 0 else "b" for own in x]).scatter(np.flatnonzero(np.arange(80) % 4), None)
    pl.DataFrame({"x": x, "kind": kind}).write_csv("t.csv")
    assert "doubtful" in run(
        f"label t.csv --target kind {AUTO} --min-confidence 0.97 --save model -o a.parquet"
    )
    run("predict model t.csv --min-confidence 0.97 -o b.parquet")
    for output in read("a.parquet"), read("b.parquet"):
        doubtful = output["label_source"] == "doubtful"
        assert 0 < doubtful.sum() < 60
        assert (
            output["confidence"].filter(doubtful).max()
            <= 0.97
            <= output["confidence"].filter(~doubtful).min()
        )
        assert doubtful.equals(output["predicted_label"].is_null())
    kept = []
    for precision in 0.5, 0.999:
        run(f"predict model t.csv --precision {precision}")
        kept.append(read("t.labelled.csv")["predicted_label"].count())
    assert kept[0] > kept[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("suggest pets.csv --target kinds", "Did you mean 'kind'?"),
        ("suggest pets.csv --target kind -o sheet.pdf", "must end in"),
        ("suggest pets.csv --target id", "Every row has a label"),
        ("evaluate pets.csv --target kind --group kind", "column of labels"),
        ("evaluate pets.csv --target kind --group owner", "no column 'owner'"),
        ("evaluate pets.csv --target kind --truth gone.csv", "does not exist"),
        ("explain pets.csv --target kind --row 7", "no id '7'"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(run, pets, command, message):
    assert message in run(command, fails=True)
    assert [path.name for path in Path().iterdir()] == ["pets.csv"]


def test_label_writes_a_report_that_names_rows_by_id(run, pets):
    assert "Wrote report.html" in run("label pets.csv --target kind --report report.html")
    page = Path("report.html").read_text()
    assert "<h1>There are too few labels" in page
    assert re.search(r"<td>id 0\d\d</td>", page)


@pytest.mark.parametrize("target", ["kind", "colour"])
def test_rows_left_blank_on_a_sheet_are_not_offered_again(run, pets, target):
    run(f"suggest pets.csv --target {target} -n 12")
    run(f"suggest pets.csv --target {target} -n 12 --labels pets.round-1.csv")
    assert pl.concat(pl.read_csv(f"pets.round-{number}.csv") for number in (1, 2))["id"].n_unique() == 24
