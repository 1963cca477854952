from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier
from fewlabel.method_names import METHOD_NAMES


def predicted():
    return pl.read_csv("new.labelled.csv")["predicted_label"].to_list()


def test_new_rows_are_matched_by_column_name(run, pets):
    run("label pets.csv --target kind --save pets.fewlabel")
    Path("new.csv").write_text("Y;other;x\n20,5;a;19\n0;b;0,5\n")
    assert "2 predicted" in run("predict pets.fewlabel new.csv")
    assert pl.read_csv("new.labelled.csv", separator=";")["predicted_label"].to_list() == ["dog", "cat"]
    Path("new.csv").write_text("x,other\n1,2\n")
    assert "no column 'y'" in run("predict pets.fewlabel new.csv", fails=True)


def test_texts_offline(run):
    pets = [f"my {pet} {does} today" for pet in ("cat purrs and", "dog barks and") for does in "abcdefghijkl"]
    pl.DataFrame({"text": pets, "kind": ["cat", *[None] * 22, "dog"]}).write_csv("t.csv")
    run("label t.csv --target kind --text-model none --method auto --save m")
    Path("new.csv").write_text('text\n"the dog barks, and barks"\nthat cat purrs\n')
    run("predict m new.csv")
    assert predicted() == ["dog", "cat"]


def test_new_rows_link_to_fitted_rows_and_to_each_other(run):
    Path("t.csv").write_text("name,label\nA,a\nA2,\nB,b\nB2,\n")
    Path("e.csv").write_text("A,A2\nB,B2\n")
    run("label t.csv --target label --id name --edges e.csv --save m")
    Path("new.csv").write_text("name\nn1\nn2\nn3\nn4\n")
    Path("more.csv").write_text("n1,B2\nn2,n1\nA,n3\n")
    assert "4 rows and 3 links" in run("predict m new.csv --edges more.csv")
    assert predicted() == ["b", "b", "a", None]
    assert "line 2 has the id 'A' of a fitted row" in run("predict m t.csv --edges more.csv", fails=True)


def test_a_bad_model_is_one_line_and_a_model_is_never_overwritten(run, pets):
    assert "not a fewlabel model" in run("predict pets.csv pets.csv", fails=True)
    run("label pets.csv --target kind --save model.csv")
    assert "already uses that file" in run("predict model.csv pets.csv -o model.csv", fails=True)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_method_predicts_the_same_from_its_file(run, pets, method):
    table = pl.read_csv("pets.csv")
    model = Classifier(method, effort="fast", random_state=0).fit(table["x", "y"], table["kind"])
    model.save("m")
    run("predict m pets.csv -o new.labelled.csv")
    assert predicted() == model.predict(table).tolist()
    confidence = pl.read_csv("new.labelled.csv")["confidence"].to_list()
    assert confidence == model.predict_proba(table).max(axis=1).round(4).tolist()


def test_a_new_file_is_read_on_its_own_terms(run):
    weights = np.r_[np.linspace(1.101, 1.909, 15), np.linspace(7.101, 7.909, 15)]
    kinds = ["small", *[""] * 28, "large"]
    rows = [f"{weight:.3f};{kind}\n".replace(".", ",") for weight, kind in zip(weights, kinds, strict=True)]
    Path("t.csv").write_text("".join(["weight;kind\n", *rows]))
    run("label t.csv --target kind --save m")
    Path("new.csv").write_text("weight,note\n1.5,a\n7.25,b\nheavy,c\n")
    assert "weight: 1 such as 'heavy' read as missing" in run("predict m new.csv")
    assert predicted() == ["small", "large", None]


def test_units_in_the_header_must_be_the_fitted_ones(run, pets):
    header, *rows = Path("pets.csv").read_text().splitlines()
    for name, unit in ("pets", "kg"), ("new", "lb"):
        Path(f"{name}.csv").write_text("\n".join([header, f",{unit},cm,", *rows]))
    run("label pets.csv --target kind --save m")
    assert "gives 'x' in lb" in run("predict m new.csv", fails=True)


def test_dates_in_doubt_are_settled_as_for_label(run):
    days = [f"2024-{month:02}-{day:02}" for month in (1, 11) for day in range(1, 13)]
    pl.DataFrame({"day": days, "kind": ["early"] * 6 + [None] * 12 + ["late"] * 6}).write_csv("t.csv")
    run("label t.csv --target kind --save m")
    Path("new.csv").write_text("day\n01/11/2024\n")
    assert "date-dmy" in run("predict m new.csv", fails=True)
    for order, expected in ("dmy", "late"), ("mdy", "early"):
        run(f"predict m new.csv --column day=date-{order}")
        assert predicted() == [expected]
