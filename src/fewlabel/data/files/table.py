"""A table as read from a file: its cells as they were, and what is needed to point at one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.features import Matrix
from fewlabel.data.partitions import Partitions


@dataclass(frozen=True)
class Dialect:
    """How a delimited file was written, so that its labelled copy opens in the same program."""

    separator: str = ","
    byte_order_mark: bool = False
    decimal_comma: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """`lines` numbers each row as the user sees it, in `unit`s. `notes` say what reading left out or assumed.

    `array` holds the features of a NumPy file. `id` and `target` name columns whose role the format fixes.
    With `stored`, the table stays on disk, and `cells` has only the columns that name, label or group rows.
    `originals` has a workbook's own values, one for each of its rows, where `cells` may not show their types.
    `units` are those that a second row of the header gives the columns.
    """

    path: Path
    cells: pl.DataFrame
    lines: np.ndarray
    unit: str = "row"
    notes: tuple[str, ...] = ()
    dialect: Dialect = field(default_factory=Dialect)
    array: Matrix | None = None
    id: str | None = None
    target: str | None = None
    stored: Partitions | None = None
    is_image_folder: bool = False
    originals: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[str]:
        return self.cells.columns if self.stored is None else list(self.stored.columns)

    def place(self, row: int) -> str:
        return f"{self.path.name}, {self.unit} {self.lines[row]}"

    def original_values(self, rows: slice | np.ndarray = slice(None)) -> dict[str, list[Any]]:
        lines = self.lines[rows]
        return {name: [own[line - 1] for line in lines.tolist()] for name, own in self.originals.items()}

    def keep(self, rows: slice | np.ndarray, note: str = "") -> Table:
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return replace(self, cells=cells, lines=self.lines[rows]).noting(note)

    def noting(self, note: str) -> Table:
        return replace(self, notes=(*self.notes, f"{self.path.name}: {note}")) if note else self


def numbered(path: Path, cells: pl.DataFrame) -> Table:
    return Table(path, cells, np.arange(1, len(cells) + 1))


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return ~cells.str.contains(r"\S").fill_null(False)
    return cells.fill_nan(None).is_null() if cells.dtype.is_float() else cells.is_null()


def unused_names(wanted: Sequence[str], taken: Sequence[str]) -> list[str]:
    """The wanted names, all with the first of the suffixes _2, _3, ... that keeps them apart from others."""
    lowered, names, number = {name.strip().lower() for name in taken}, list(wanted), 1
    while any(name.lower() in lowered for name in names):
        number += 1
        names = [f"{name}_{number}" for name in wanted]
    return names
