"""The labels of a table's rows, from its own column and from id-and-label files."""

from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from fewlabel.data.columns.names import find_columns, match_columns
from fewlabel.data.files.ids import drop_unknown, id_keys, positions
from fewlabel.data.files.read import read_table
from fewlabel.data.files.sources import ONLY_BLANKS, Sources
from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.labels import SEVERAL_LABELS, class_key
from fewlabel.errors import InputError

MARKERS = {"-1", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "unlabelled", "unlabeled"}


def column_labels(table: Table, column: str, unlabelled: tuple[str, ...]) -> pl.Series:
    """The column, with null for the rows that have no label."""
    cells = table.cells[column]
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(f"Column {column!r} of {table.path.name} holds {cells.dtype}: {SEVERAL_LABELS}")
    text, blank = cells.cast(pl.String), is_blank(cells)
    keys = {value: class_key(value) for value in text.drop_nulls().unique(maintain_order=True)}
    if not unlabelled and not blank.any():
        for marker in (value for value, key in keys.items() if key in MARKERS):
            raise InputError(
                f"{table.place((text == marker).arg_true()[0])} has the label {marker!r}, and no label is "
                f"blank. If it means unlabelled, add --unlabelled='{marker}'; "
                f"if it is a class, --unlabelled={ONLY_BLANKS}."
            )
    marks = {class_key(mark) for mark in unlabelled if mark != ONLY_BLANKS}
    absent = blank | text.is_in([value for value, key in keys.items() if key in marks])
    # As a number, -1 would mean unlabelled further on.
    kept = text if "-1" in keys.values() and not absent.any() else cells
    return pl.select(pl.when(~absent).then(kept)).to_series()


def read_label_file(path: Path, sources: Sources, id_column: str) -> tuple[Table, pl.Series, pl.Series]:
    """The file's labelled rows, with their ids and labels."""
    table = read_table(path, [id_column, sources.target or "label"], sources.encoding)
    names = table.cells.columns
    id_name, target = match_columns([id_column, sources.target or "label"], names)
    if len(names) == 2:  # One column names the other.
        id_name = id_name or next(name for name in names if name != target)
        target = target or (None if sources.target else next(name for name in names if name != id_name))
    id_name, target = find_columns(
        [id_name or id_column, target or sources.target or "label"], names, path.name
    )
    labels = column_labels(table, target, sources.unlabelled)
    table = table.keep(labels.is_not_null().to_numpy())
    return table, id_keys(table.cells[id_name]), labels.drop_nulls()


def merge_labels(
    y: list[Any], ids: pl.Series, file: Table, keys: pl.Series, labels: pl.Series
) -> tuple[str, ...]:
    """Put a file's labels into y, in place of any there. Returns the notes on reading it."""
    rows = positions(keys, ids)
    known = rows >= 0
    file = drop_unknown(file, known, keys.filter(~known), ids, "labels")
    given: dict[int, Any] = {}
    for place, (row, label) in enumerate(zip(rows[known].tolist(), labels.filter(known), strict=True)):
        if _differ(given.setdefault(row, label), label):
            raise InputError(f"{file.place(place)} gives the id {ids[row]!r:.40} a second, different label.")
    changed = sum(y[row] is not None and _differ(y[row], label) for row, label in given.items())
    for row, label in given.items():
        y[row] = label
    return file.noting(f"changed {changed:,} earlier labels." if changed else "").notes


def image_ids(paths: pl.Series, keys: pl.Series) -> pl.Series:
    """A label file may know an image by its path, its name, or its name without the extension."""
    files = [PurePosixPath(path) for path in paths]
    forms = [paths, pl.Series([file.name for file in files]), pl.Series([file.stem for file in files])]
    return max(
        (form for form in forms if form.is_unique().all()), key=lambda form: keys.is_in(form.implode()).sum()
    )


def _differ(a: Any, b: Any) -> bool:
    return class_key(str(a)) != class_key(str(b))
