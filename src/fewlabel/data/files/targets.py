"""The labels in a table's column."""

import polars as pl

from fewlabel.data.files.sources import ONLY_BLANKS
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
