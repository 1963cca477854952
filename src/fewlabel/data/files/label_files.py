"""Files of labels for a table's rows: ids and labels, a filled-in sheet, or a labelled copy of the table."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.names import find_columns, match_columns
from fewlabel.data.files import sheets
from fewlabel.data.files.ids import drop_unknown, id_keys, positions, unique_ids
from fewlabel.data.files.read import read_table
from fewlabel.data.files.sources import Sources
from fewlabel.data.files.table import Table
from fewlabel.data.files.targets import column_labels
from fewlabel.data.labels import class_key
from fewlabel.errors import InputError


@dataclass(frozen=True, eq=False)
class LabelFile:
    """For each of the file's rows, its key among the table's `ids`, and its label or null."""

    file: Table
    keys: pl.Series
    ids: pl.Series
    labels: pl.Series

    @property
    def is_sheet(self) -> bool:
        return any(match_columns([sheets.CHOSEN_BY, sheets.ROW_KEY], self.file.cells.columns))

    def merge_into(self, y: list[Any], as_text: bool) -> tuple[str, ...]:
        """Put the labels into y, in place of any there. Returns the notes on reading them."""
        filled = self.labels.is_not_null().to_numpy()
        keys, labels = self.keys.filter(filled), self.labels.filter(filled)
        rows = positions(keys, self.ids)
        known = rows >= 0
        file = drop_unknown(self.file.keep(filled), known, keys.filter(~known), self.ids, "labels")
        labels = (labels.cast(pl.String) if as_text else labels).filter(known)
        given: dict[int, Any] = {}
        for place, (row, label) in enumerate(zip(rows[known].tolist(), labels, strict=True)):
            if _differ(given.setdefault(row, label), label):
                raise InputError(
                    f"{file.place(place)} gives the id {self.ids[row]!r:.40} a second, different label."
                )
        changed = sum(y[row] is not None and _differ(y[row], label) for row, label in given.items())
        for row, label in given.items():
            y[row] = label
        file = file.noting("" if given else "has no label filled in.")
        return file.noting(f"changed {changed:,} earlier labels." if changed else "").notes

    @property
    def offered(self) -> np.ndarray:
        """The table's rows that are on this sheet."""
        rows = positions(self.keys, self.ids)
        return rows[rows >= 0]

    def mark_suggested(self, suggested: np.ndarray) -> None:
        """Blank rows count too, since their labels may have been typed into the table itself."""
        if self.is_sheet:
            rows = positions(self.keys, self.ids)
            suggested[rows[rows >= 0]] = sheets.were_suggested(self.file)[rows >= 0]


def read_label_file(path: Path, sources: Sources, table: Table) -> LabelFile:
    sheets.require_keys(table)
    id_column = table.id or match_columns(["id"], table.cells.columns)[0]
    wanted = [id_column or "id", sources.target or "label", sheets.ROW_KEY]
    file = read_table(path, wanted, sources.encoding)
    names = file.cells.columns
    id_name, target, key = match_columns(wanted, names)
    if key:  # A sheet from before the target had a name calls it label.
        target = target or (None if "label" in table.cells else match_columns(["label"], names)[0])
    elif len(names) == 2:  # One column names the other.
        id_name = id_name or next(name for name in names if name != target)
        target = target or (None if sources.target else next(name for name in names if name != id_name))
    labels = column_labels(file, find_columns([target or wanted[1]], names, path.name)[0], sources.unlabelled)
    if key:
        keys = id_keys(file.cells[key])
        ids = sheets.keys_for(file, keys, table)
        _require_same_rows(file, keys, ids, labels, table)
    elif id_column:
        keys = id_keys(file.cells[find_columns([id_name or id_column], names, path.name)[0]])
        ids = unique_ids(table, id_column)
        ids = _image_ids(ids, keys) if table.is_image_folder else ids
    elif (own := sheets.content(table)) and set(own) <= set(names):
        keys, ids = sheets.row_keys(file.cells[:, own]), sheets.row_keys(table.cells[:, own])
        _require_same_rows(file, keys, ids, labels, table)
    else:
        raise InputError(
            f"Say with --id which column of {table.path.name} holds the ids that other files use."
        )
    return LabelFile(file, keys, ids, labels)


def _require_same_rows(file: Table, keys: pl.Series, ids: pl.Series, labels: pl.Series, table: Table) -> None:
    """A few rows may have been edited or deleted since, and are dropped with a note."""
    lost = (positions(keys, ids) < 0) & labels.is_not_null().to_numpy()
    if 2 * lost.sum() > labels.count():
        raise InputError(
            f"{file.place(int(lost.argmax()))} and most other labels match no row of {table.path.name}. "
            "Use the table and --target that the file was made from, or tie them by a column of ids."
        )


def _image_ids(paths: pl.Series, keys: pl.Series) -> pl.Series:
    """A label file may know an image by its path, its name, or its name without the extension."""
    files = [PurePosixPath(path) for path in paths]
    forms = [paths, pl.Series([file.name for file in files]), pl.Series([file.stem for file in files])]
    return max(
        (form for form in forms if form.is_unique().all()), key=lambda form: keys.is_in(form.implode()).sum()
    )


def _differ(a: Any, b: Any) -> bool:
    return class_key(str(a)) != class_key(str(b))
