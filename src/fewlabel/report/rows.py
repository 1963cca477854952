"""Rows in a few words, for a reader who does not have the table open."""

from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from fewlabel.encoders.containers import as_rows, count_rows
from fewlabel.errors import InputError
from fewlabel.labeller import Labeller

COLUMNS_SHOWN = 4


@dataclass(frozen=True, eq=False)
class RowText:
    """Without `names`, a row is known by its position."""

    cells: pl.DataFrame
    names: pl.Series | None = None

    @classmethod
    def of(cls, model: Labeller, X: Any, names: Any) -> Self:
        """Keeps the columns that say most: texts and images, then those that the model weighs most."""
        for what, given in ("X", X), ("row_names", names):
            if given is not None and count_rows(given) != len(model.transduction_):
                raise InputError(f"{what} must have the {len(model.transduction_):,} rows that were fitted.")
        cells = None if X is None else as_rows(X)
        cells = cells if isinstance(cells, pl.DataFrame) else pl.DataFrame()
        types = {own.name: own.type for own in (model.encoder_.readings if model.encoder_ else ())}
        readable = [
            name
            for name, dtype in cells.schema.items()
            if not dtype.is_nested() and dtype not in (pl.Binary, pl.Object) and types.get(name) != "vector"
        ]
        readable.sort(
            key=lambda name: (
                types.get(name) == "ignore",
                types.get(name) not in ("text", "image"),
                -model.column_weights_.get(name, 0),
            )
        )
        return cls(
            cells[:, readable[:COLUMNS_SHOWN]], None if names is None else pl.Series(names, strict=False)
        )

    def name(self, row: int) -> str:
        return f"row {row}" if self.names is None else shortened(self.names[row], 60)

    def details(self, row: int) -> list[str]:
        cells = ((column.name, column[row]) for column in self.cells)
        return [f"{shortened(name, 24)}: {shortened(cell, 120)}" for name, cell in cells if cell is not None]

    def line(self, row: int) -> str:
        return shortened("; ".join(self.details(row)), 160)


def shortened(value: Any, length: int) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= length else f"{text[: length - 1]}…"
