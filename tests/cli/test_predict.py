from pathlib import Path

import polars as pl
import pytest

from fewlabel import Classifier
from fewlabel.names import METHOD_NAMES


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
    run("label t.csv --target kind --text-model none --save m")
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
