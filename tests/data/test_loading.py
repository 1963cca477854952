import os
from pathlib import Path

import pytest

from fewlabel.data.files.load import load_inputs
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError

TABLE = "id,x,label\na,1,cat\nb,2,\nc,3,dog\n"


@pytest.fixture
def load(tmp_path):
    def saved(name, content):
        if content is not None:
            (tmp_path / name).write_text(content)
            return tmp_path / name

    def load(table=TABLE, edges=None, labels=(), target="label", **options):
        files = tuple(saved(f"labels{i}.csv", content) for i, content in enumerate(labels))
        sources = SourceFiles(
            saved("t.csv", table), target, edges=saved("e.txt", edges), labels=files, **options
        )
        return load_inputs(sources, {})

    return load


def test_the_target_and_the_id_are_not_features(load):
    inputs = load(" ID ,x, Label \n5,1,cat\n6,2,\n", id="id")
    assert (inputs.X.columns, inputs.y) == (["x"], ["cat", None])


def test_the_answers_of_an_earlier_run_are_not_features(load):
    assert load("x,label,predicted_label,confidence,label_source\n1,a,a,1,given\n").X.columns == ["x"]


def test_a_missing_target_is_named_with_the_nearest_column(load):
    with pytest.raises(InputError, match=r"no column 'lable' in t\.csv\. Did you mean 'label'"):
        load(target="lable")


def test_beside_blanks_markers_are_classes(load):
    assert load("x,label\n1,-1\n2,NA\n3,None\n4,\n").y == ["-1", "NA", "None", None]


@pytest.mark.parametrize("marker", ["-1", "NA", "null", "?"])
def test_without_blanks_a_marker_needs_the_option(load, marker):
    table = f"x,label\n1,a\n2,{marker}\n"
    with pytest.raises(InputError) as refusal:
        load(table)
    assert all(
        part in str(refusal.value) for part in ["line 3", f"--unlabelled='{marker}'", "--unlabelled=blank"]
    )
    assert load(table, unlabelled=(marker,)).y == ["a", None]
    assert load(table, unlabelled=("blank",)).y == ["a", marker]


@pytest.mark.parametrize(
    "edges",
    [
        "a,b\nb,c\n",
        "source,target\na,b\nb,c\n",
        "Paper,Cites\na,b\nb,c\n",
        "TO ;year; From\nb;2001;a\nc;2002;b\n",
        ",u,v\n0,a,b\n1,b,c\n",
        "# A graph, of three nodes\n# From\tTo\na\tb\nb\tc\n",
        "a  b\nb c\n",
        "Links\n\na, b\nb, c\n",
    ],
)
def test_edge_lists_in_any_form(load, edges):
    assert load(edges=edges).graph.tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("edges", ["a b 0.5\nb c 2\n", "a;b;0,5\nb;c;2\n", "weight,from,to\n.5,a,b\n2,b,c\n"])
def test_weights(load, edges):
    assert load(edges=edges).graph.tolist() == [[0, 1, 0.5], [1, 2, 2]]


def test_ids_match_as_text(load):
    assert load("id,label\n007,a\n7,b\nfrom,\n", edges="007,7.0\nfrom,7\n").graph.tolist() == [[0, 1], [2, 1]]


@pytest.mark.parametrize("weight", ["-1", "NaN", "", "inf", "heavy"])
def test_a_bad_weight_names_its_line(load, weight):
    with pytest.raises(InputError, match=r"e\.txt, line 4 has the weight"):
        load(edges=f"from,to,weight\na,b,1\n\nb,c,{weight}\n")


def test_a_repeated_or_blank_id_names_its_line(load):
    with pytest.raises(InputError, match="line 5 repeats the id 'b' of line 3"):
        load(TABLE + "b,4,\n", id="id")
    with pytest.raises(InputError, match="line 5 has no id"):
        load(TABLE + ",4,\n", id="id")


def test_a_few_unknown_ids_are_dropped_and_most_are_an_error(load):
    inputs = load(edges="a,b\nb,z\nb,c\n")
    assert inputs.graph.tolist() == [[0, 1], [1, 2]]
    assert inputs.notes == ("e.txt: dropped 1 of 3 edges for unknown ids, such as 'z'.",)
    with pytest.raises(InputError, match=r"such as '1', '2', '3'.* look like 'a', 'b', 'c'"):
        load(edges="1,2\n2,3\na,b\n")


def test_edges_need_ids(load):
    with pytest.raises(InputError, match="--id"):
        load("x,label\n1,a\n2,b\n", edges="0,1\n")


def test_label_files_add_to_the_table_and_later_ones_win(load):
    inputs = load(labels=["id,note,label\nb,,cat\nc,,\n", "name,label\nb,bird\n"])
    assert inputs.y == ["cat", "bird", "dog"]
    assert inputs.notes == ("labels1.csv: changed 1 earlier labels.",)
    assert load("id,x\na,1\nb,2\n", labels=["id,kind\nb,cat\n"], target=None).y == [None, "cat"]
    with pytest.raises(InputError, match="line 3 gives the id 'b' a second"):
        load(labels=["id,label\nb,cat\nb,dog\n"])


def test_edges_and_labels_make_their_own_table(load):
    inputs = load(None, edges="u,v\n1,2\n2,3\n", labels=["id,label\n1,x\n3,y\n"])
    assert (inputs.X, inputs.ids.to_list(), inputs.y) == (None, ["1", "2", "3"], ["x", None, "y"])


@pytest.mark.skipif("FEWLABEL_DATA" not in os.environ, reason="needs the public data sets")
def test_cora_in_the_linqs_format():
    folder = Path(os.environ["FEWLABEL_DATA"]) / "raw" / "linqs"
    inputs = load_inputs(SourceFiles(folder / "cora.content.gz", edges=folder / "cora.cites"), {})
    assert (inputs.X.shape, inputs.graph.shape, len(set(inputs.y))) == ((2708, 1433), (5429, 2), 7)
