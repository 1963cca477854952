"""The labels in a table's column."""

from typing import Any

import polars as pl

from fewlabel.data.files import exports
from fewlabel.data.files.sources import ONLY_BLANKS
from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.label_lists import SEVERAL_LABELS, listed
from fewlabel.data.label_spellings import MARKERS, class_key
from fewlabel.errors import InputError


def column_labels(table: Table, column: str, unlabelled: tuple[str, ...]) -> pl.Series:
    """The column, with null for the rows that have no label."""
    cells = exports.accepted(table.cells, _single_labels(table, column))
    text, blank = cells.cast(pl.String), is_blank(cells)
    keys = {value: class_key(value) for value in text.drop_nulls().unique(maintain_order=True)}
    if not unlabelled and not blank.any() and not exports.is_export(table.columns):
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


def holds_names(cells: pl.Series) -> bool:
    """Whether a column names rows, as Gephi's Label does: most rows have a value, and few share it."""
    if cells.dtype.is_nested():
        return False
    filled = cells.filter(~is_blank(cells))
    return 2 * len(filled) > len(cells) and filled.n_unique() > max(5, len(filled) / 2)


def _single_labels(table: Table, column: str) -> pl.Series:
    """A list of one label is that label, and an empty list is none."""
    cells = table.cells[column]
    if cells.dtype == pl.Binary:
        raise InputError(f"Column {column!r} of {table.path.name} holds bytes, and labels must be text.")
    if cells.dtype.is_nested():
        rows = cells.is_not_null()
    elif cells.dtype != pl.String or not (rows := cells.str.contains(r"^\s*(?:[\[{(]|c\(|__label__)")).any():
        return cells
    values = cells.to_list()
    for row in rows.arg_true():
        values[row] = _single(values[row], table, row)
    return pl.Series(column, values, strict=False)


def _single(value: Any, table: Table, row: int) -> Any:
    items = listed(value)
    if isinstance(value, str) and (items is None or _is_bin(items)):
        return value
    if items is None or any(isinstance(item, list | tuple | dict) for item in items):
        raise InputError(
            f"{table.place(row)} has the label {value!r:.60}. That marks parts of a row, as spans and boxes "
            "do, and a label must be the class of a whole row."
        )
    if len(set(items)) > 1:
        raise InputError(f"{table.place(row)} has the labels {items!r:.60}: {SEVERAL_LABELS}")
    return items[0] if items else None


def _is_bin(items: list[Any]) -> bool:
    return len(items) == 2 and all(isinstance(item, int | float) for item in items)
