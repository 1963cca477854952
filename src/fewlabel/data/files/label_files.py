"""Files of labels for a table's rows: ids and labels, a sheet, a labelled copy, or a tool's export."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.column_names import find_columns, match_columns
from fewlabel.data.columns.images import look_like_images
from fewlabel.data.files import exports, sheets
from fewlabel.data.files.ids import count_found, id_keys
from fewlabel.data.files.label_rows import table_rows
from fewlabel.data.files.read import read_table
from fewlabel.data.files.same_cells import file_names
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Table
from fewlabel.data.files.targets import column_labels
from fewlabel.data.label_spellings import class_keys
from fewlabel.errors import InputError


@dataclass(frozen=True, eq=False)
class LabelFile:
    """For each of the file's rows, the table's row or -1, and its label or null."""

    file: Table
    rows: np.ndarray
    labels: pl.Series

    @property
    def is_sheet(self) -> bool:
        return any(match_columns([sheets.CHOSEN_BY, sheets.ROW_KEY], self.file.cells.columns))

    def merge_into(self, y: list[Any], as_text: bool) -> tuple[str, ...]:
        """Put the labels into y, in place of any there. Returns the notes on reading them."""
        places = np.flatnonzero(self.labels.is_not_null().to_numpy() & (self.rows >= 0))
        rows = self.rows[places].tolist()
        labels = (self.labels.cast(pl.String) if as_text else self.labels).gather(places).to_list()
        keys = class_keys(Counter([*labels, *(y[row] for row in rows)]))
        given = dict(zip(rows, labels, strict=True))
        file = self.file.noting("" if given else "has no label filled in.")
        clashes = [i for i, row in enumerate(rows) if keys[given[row]] != keys[labels[i]]]
        if clashes and not exports.is_export(file.columns):
            first, second = places[[clashes[0], len(rows) - 1 - rows[::-1].index(rows[clashes[0]])]]
            same = (
                f"id {str(file.cells[file.id][int(first)])!r:.40}"
                if file.id
                else f"row of {file.unit} {file.lines[first]}"
            )
            raise InputError(f"{file.place(second)} gives the {same} a second, different label.")
        if clashes:
            given = _majorities(rows, labels, keys)
            file = file.noting(
                f"{len({rows[i] for i in clashes}):,} rows got different labels. The commonest stands, "
                f"and {len(set(rows)) - len(given):,} ties stay unlabelled."
            )
        changed = sum(y[row] is not None and keys[y[row]] != keys[label] for row, label in given.items())
        for row, label in given.items():
            y[row] = label
        return file.noting(f"changed {changed:,} earlier labels." if changed else "").notes

    @property
    def offered(self) -> np.ndarray:
        """The table's rows that are on this sheet."""
        return self.rows[self.rows >= 0]

    def mark_suggested(self, suggested: np.ndarray) -> None:
        """Blank rows count too, since their labels may have been typed into the table itself."""
        if self.is_sheet:
            suggested[self.offered] = sheets.were_suggested(self.file)[self.rows >= 0]


def read_label_file(path: Path, sources: SourceFiles, table: Table) -> LabelFile:
    sheets.require_keys(table)
    id_column = table.id or match_columns(["id"], table.cells.columns)[0]
    ids = id_keys(table.cells[id_column]) if id_column else pl.Series([], dtype=pl.String)
    texts = table.cells[:, :20].select(pl.col(pl.String))

    def is_known(cell: str) -> bool:
        return cell in ids or (" " in cell and any(cell in column for column in texts))

    expected = [id_column or "id", sources.target or "label", sheets.ROW_KEY, *table.columns]
    file = read_table(path, expected, sources.encoding, is_known=is_known, spaces_separate=True)
    file = replace(file, cells=exports.with_meta(file.cells))
    table = replace(table, id=id_column)
    id_name, target = _columns(file, sources.target, table)
    labels = column_labels(file, target, sources.unlabelled)
    file = replace(file, id=id_name, target=target)
    rows, file = table_rows(file, labels.is_not_null().to_numpy(), table)
    return LabelFile(file, rows, labels)


def _columns(file: Table, given: str | None, table: Table) -> tuple[str | None, str]:
    """The file's column of ids, if it has one, and of labels."""
    names = file.columns
    id_name, target, is_sheet = match_columns([table.id or "id", given or "label", sheets.ROW_KEY], names)
    target = target or (None if given else match_columns(["labels"], names)[0])
    if is_sheet and not (given and target):  # A sheet from before the target had a name.
        target = match_columns([sheets.target_name(table, None)], names)[0]
    elif exports.is_export(names):
        target = exports.label_column(file, table.columns, target, given is not None)
    elif len(names) == 2 and (target or not given or names == ["column 1", "column 2"]):
        id_name, target = _key_and_label(file, id_name, target, table)
    target = find_columns([target or given or "label"], names, file.path.name)[0]
    if table.is_image_folder:
        id_name = next((own.name for own in file.cells if _holds_paths(own)), id_name)
    return id_name if table.id else None, target


def _key_and_label(
    file: Table, id_name: str | None, target: str | None, table: Table
) -> tuple[str | None, str]:
    """Of two columns, one tells the row and the other is the label. A key of cells, not ids, is None."""
    others = [name for name in file.columns if name != target]
    shared = [name for name in others if match_columns([name], sheets.content(table))[0]]
    key = id_name or (shared[0] if shared else max(others, key=lambda name: _ids_in(file, name, table)))
    label = next(name for name in file.columns if name != key)
    if id_name or shared:
        return id_name, label
    describes = " " in str(file.cells[key][0]) or _holds_paths(file.cells[key])
    return key if not describes or table.is_image_folder or _ids_in(file, key, table) else None, label


def _holds_paths(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and look_like_images(file_names(cells.head(100).str.tail(1000)))


def _ids_in(file: Table, name: str, table: Table) -> int:
    """How many of the table's rows a column names."""
    keys = id_keys(file.cells[name]).unique()
    return 0 if table.id is None else count_found(keys, id_keys(table.cells[table.id]).unique())


def _majorities(rows: list[int], labels: list[Any], keys: dict[Any, Any]) -> dict[int, Any]:
    votes: dict[int, Counter[Any]] = defaultdict(Counter)
    spelling = {keys[label]: label for label in labels}
    for row, label in zip(rows, labels, strict=True):
        votes[row][keys[label]] += 1
    tops = {row: own.most_common(2) for row, own in votes.items()}
    return {row: spelling[top[0][0]] for row, top in tops.items() if len(top) == 1 or top[0][1] > top[1][1]}
