import json

import numpy as np
import polars as pl
import pytest

from fewlabel.data.files.load import load_inputs
from fewlabel.data.files.sheets import make_sheet
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError

SIZE = 20
TABLE = pl.DataFrame(
    {
        "id": range(1, SIZE + 1),
        "body": [f"note about {chr(97 + i) * 3}" for i in range(SIZE)],
        "size": np.random.default_rng(0).normal(size=SIZE).round(4),
        "desk": ["north", "south"] * (SIZE // 2),
    }
)
GIVEN = {3: "cat", 8: "dog", 12: "cat", 17: "dog"}
RIGHT = [GIVEN.get(row) for row in range(SIZE)]
LABELLED = TABLE[list(GIVEN)].with_columns(label=pl.Series(GIVEN.values()))
OWN_IDS = LABELLED.with_columns(id=pl.int_range(1, 5))
TEXTS = list(zip(LABELLED["body"], GIVEN.values(), strict=True))


@pytest.fixture
def load(tmp_path):
    def saved(stem, content):
        if isinstance(content, list):
            (path := tmp_path / f"{stem}.jsonl").write_text("\n".join(map(json.dumps, content)))
        else:
            (path := tmp_path / f"{stem}.csv").write_text(
                content if isinstance(content, str) else content.write_csv()
            )
        return path

    def load(labels=None, table=TABLE, **options):
        files = () if labels is None else (saved("labels", labels),)
        return load_inputs(SourceFiles(saved("t", table), labels=files, **options), {}, new_target=True)

    return load


def label_studio(label, text, number):
    about = {"annotation_id": number, "annotator": 1, "created_at": "2024-05-01T10:00:00Z", "lead_time": 2.5}
    return about | {"id": number, "pet": label, "text": text}


def task(text, *choices, cancelled=False):
    results = [[{"from_name": "pet", "type": "choices", "value": {"choices": [own]}}] for own in choices]
    annotations = [{"id": 1, "result": own, "was_cancelled": cancelled, "lead_time": 1} for own in results]
    return {"id": 1, "data": {"text": text}, "annotations": annotations, "predictions": []}


def prodigy(text, answer="accept", **fields):
    return {"text": text, "_input_hash": 1, "_task_hash": 2, "_view_id": "choice", "answer": answer, **fields}


FILES = {
    "ids": LABELLED["id", "label"],
    "no header": LABELLED["id", "label"].write_csv(include_header=False),
    "no header, label first": LABELLED["label", "id"].write_csv(include_header=False),
    "other names": LABELLED["id", "label"].rename({"id": "doc", "label": "kind"}),
    "a copy": LABELLED,
    "its own ids": OWN_IDS,
    "its own ids, and another name for the text": OWN_IDS["id", "body", "label"].rename({"body": "text"}),
    "no ids": LABELLED["body", "label"],
    "no ids and no header": LABELLED["body", "label"].write_csv(include_header=False),
    "rounded by a spreadsheet": OWN_IDS.with_columns(pl.col("size").round(3)).write_csv(
        separator=";", decimal_comma=True
    ),
    "a column changed since": LABELLED.with_columns(desk=pl.lit("north")),
    "a text edited since": LABELLED.with_columns(LABELLED["body"].clone().scatter(0, "reworded")),
    "Label Studio CSV": pl.DataFrame(
        [label_studio(label, text, i) for i, (text, label) in enumerate(TEXTS, 1)]
    ),
    "Label Studio JSON": [
        *(task(text, label) for text, label in TEXTS),
        task(TABLE["body"][0]),
        task(TABLE["body"][1], "cat", cancelled=True),
    ],
    "annotators who differ": [
        *(task(text, label, "hen", label) for text, label in TEXTS),
        task(TABLE["body"][0], "cat", "dog"),
    ],
    "doccano": [
        {"id": 90 + i, "text": text, "label": labels, "Comments": []}
        for i, (text, labels) in enumerate([*((t, [own]) for t, own in TEXTS), (TABLE["body"][0], [])])
    ],
    "Prodigy's choices": [
        *(prodigy(text, accept=[label], options=[{"id": "cat"}]) for text, label in TEXTS),
        prodigy(TABLE["body"][0], "ignore", accept=["cat"]),
        prodigy(TABLE["body"][1], "reject", accept=["cat"]),
    ],
    "Prodigy's questions": [
        *(prodigy(text, label=label) for text, label in TEXTS),
        prodigy(TEXTS[0][0], "reject", label="dog"),
        prodigy(TABLE["body"][1], "reject", label="cat"),
    ],
}


@pytest.mark.parametrize("name", FILES)
def test_labels_reach_their_rows(load, name):
    assert load(FILES[name]).y == RIGHT


@pytest.mark.parametrize(
    "name", [name for name in FILES if name.startswith(("Label", "doc", "Prod", "no ids"))]
)
def test_exports_need_no_ids(load, name):
    assert load(FILES[name], TABLE.drop("id")).y == RIGHT


@pytest.mark.parametrize("name", ["Label Studio CSV", "Label Studio JSON", "doccano", "Prodigy's choices"])
def test_an_export_as_the_table_keeps_its_bookkeeping_out_of_the_features(load, name):
    inputs = load(table=FILES[name])
    assert inputs.y[:4] == list(GIVEN.values()) and not any(inputs.y[4:])
    assert set(inputs.X.columns) - {"id"} == {"text"}


def test_prodigys_one_label_makes_two_classes(load):
    answers = [
        prodigy(text, answer, label="spam")
        for text, answer in zip("abc", ["accept", "reject", "ignore"], strict=True)
    ]
    assert load(table=answers).y == ["spam", "not spam", None]


def test_text_ids_without_a_header_and_a_class_called_label(load):
    table = "id,x\nann,1\nbob,2\ncy,3\n"
    assert load("ann,rare\nbob,usual\n", table).y == ["rare", "usual", None]
    assert load("who,kind\nann,box\nbob,label\ncy,bag\n", table).y == ["box", "label", "bag"]


def test_ids_that_lost_their_zeros_still_match(load):
    assert load("id,label\n7,a\n12,b\n", "id,x\n007,1\n012,2\n").y == ["a", "b"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (
            LABELLED.with_columns(pl.col("body") + " next month", pl.col("size") + 9),
            "line 2 has 'note about ddd next",
        ),
        (OWN_IDS["id", "desk", "label"], "line 2 has 'south' in 'desk'.* t.csv, line 2, has 'north'"),
        (LABELLED["desk", "label"], "match no row"),
        (
            [{"id": i, "text": f"other words {i}", "label": ["cat"], "Comments": []} for i in (1, 2)],
            "has 'other words 1' in 'text'",
        ),
        ([{"id": 1, "text": TEXTS[0][0], "label": [[0, 4, "PET"]]}], "parts of a row"),
    ],
)
def test_labels_that_the_cells_contradict_are_refused(load, labels, message):
    with pytest.raises(InputError, match=message):
        load(labels)


@pytest.mark.parametrize("deleted", [0, 8, 15])
def test_a_sheet_follows_its_rows_when_the_table_is_renumbered(load, deleted):
    sheet = make_sheet(load().table, "label", np.array(list(GIVEN)), np.zeros(4, bool))
    table = TABLE.filter(pl.col("id") != deleted + 1).with_columns(id=pl.int_range(1, SIZE))
    assert load(sheet.with_columns(LABELLED["label"]), table).y == RIGHT[:deleted] + RIGHT[deleted + 1 :]


def test_a_sheets_keys_hold_when_a_spreadsheet_ruins_its_cells(load):
    table = TABLE.select(
        id=pl.col("id") + 10**17, desk="desk", day=pl.date(2024, 1, pl.col("id")), n=pl.col("id") % 5
    )
    sheet = make_sheet(load(table=table).table, "label", np.array(list(GIVEN)), np.zeros(4, bool))
    assert (
        load(sheet.with_columns(LABELLED["label"], id=pl.lit("1E+17"), day=pl.lit("####")), table).y == RIGHT
    )


def test_dates_that_a_spreadsheet_rewrote_agree(load):
    table = TABLE.select("id", day=pl.date(2024, 3, pl.col("id")))
    labels = table[list(GIVEN)].with_columns(pl.col("day").dt.strftime("%d/%m/%y"), LABELLED["label"])
    assert load(labels, table).y == RIGHT


@pytest.mark.parametrize(
    "cell",
    [
        *(
            '["cat", "dog"]',
            "['cat', 'dog']",
            "['cat' 'dog']",
            "('cat', 'dog')",
            "{'cat', 'dog'}",
            "[cat, dog]",
        ),
        *('{"choices": ["cat", "dog"]}', '{"cat": true, "dog": true}', "{cat,dog}", 'c("cat", "dog")'),
        "__label__cat __label__dog",
    ],
)
def test_a_list_of_several_labels_is_seen(load, cell):
    with pytest.raises(InputError, match=r"line 3 has the labels .*several labels"):
        load(table=pl.DataFrame({"x": [1, 2, 3], "label": ["cat", cell, None]}))


def test_a_list_of_one_label_is_that_label(load):
    cells = ['["cat"]', "['dog']", "[]", '{"choices": ["cat"]}', "__label__dog", "[unsure]", "[10, 20]", None]
    found = load(table=pl.DataFrame({"x": range(8), "label": cells}), target="label").y
    assert found == ["cat", "dog", None, "cat", "dog", "[unsure]", "[10, 20]", None]


@pytest.mark.parametrize("name", ["Label", "label"])
def test_display_names_are_no_target(load, name):
    table = TABLE.rename({"body": name})
    inputs = load(table=table)
    assert inputs.y == [None] * SIZE
    assert load(LABELLED["id", "label"].rename({"label": "team"}), table).y == RIGHT
    sheet = make_sheet(inputs.table, "label_2", np.array(list(GIVEN)), np.zeros(4, bool))
    assert load(sheet.with_columns(label_2=LABELLED["label"]), table).y == RIGHT


PLANS = pl.DataFrame({"id": range(1, 61), "plan": list("abc") * 20, "visits": [i * i % 7 for i in range(60)]})
PLAN_LABELS = PLANS[4::5].with_columns(label=pl.Series(["cat", "dog"] * 6))


def test_an_edit_does_not_move_a_label_to_a_look_alike_row(load):
    edited = PLANS.with_columns(PLANS["visits"].clone().scatter(9, 99))
    assert load(PLAN_LABELS, edited).y[4::5] == PLAN_LABELS["label"].to_list()


def test_look_alike_rows_that_were_renumbered_are_refused(load):
    renumbered = PLANS.filter(pl.col("id") != 20).with_columns(id=pl.int_range(1, 60))
    with pytest.raises(InputError, match="but the row with its id"):
        load(PLAN_LABELS, renumbered)


def test_the_label_of_a_deleted_row_does_not_pass_to_the_next(load):
    table = TABLE.filter(pl.col("id") != 18).with_columns(id=pl.int_range(1, SIZE))
    assert load(LABELLED.drop("body"), table).y == RIGHT[:17] + RIGHT[18:]


def test_a_sheet_needs_only_its_keys_and_labels(load):
    for table in TABLE, TABLE.drop("id"):
        sheet = make_sheet(load(table=table).table, "label", np.array(list(GIVEN)), np.zeros(4, bool))
        assert load(sheet.select("row_key", LABELLED["label"]), table).y == RIGHT


def test_a_tools_own_numbers_are_no_ids(load):
    export = FILES["Label Studio CSV"]
    with pytest.raises(InputError, match="numbers its tasks itself"):
        load(export.drop("text"))
    with pytest.raises(InputError, match="any of 'label', 'pet' could hold the labels"):
        load(export.with_columns(label=pl.Series(["dog", "cat"] * 2)))


def test_an_export_names_images_as_it_served_them(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in "1", "2", "my cat":
        (tmp_path / "photos" / f"{name}.png").touch()
    served = ["/data/upload/3/0050dd43-my_cat.png", "https://files.example/x/1.png?signature=a/b"]
    rows = [
        {"id": number, "filename": name, "label": [label]}
        for number, name, label in zip((1, 2), served, "ab", strict=True)
    ]
    (tmp_path / "y.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert load_inputs(SourceFiles(tmp_path / "photos", labels=(tmp_path / "y.jsonl",)), {}).y == [
        "b",
        None,
        "a",
    ]


@pytest.mark.parametrize("content", ["1,label\n2,box\n3,label\n", "1 label\n2 box\n3 label\n"])
def test_a_first_label_called_label_is_no_header(load, content):
    assert load(content).y[:4] == ["label", "box", "label", None]
