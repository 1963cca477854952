"""Columns whose cells are vectors, such as embeddings that the user computed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.data.features import Block
from fewlabel.encoders.numbers import check_finite
from fewlabel.errors import InputError


@dataclass(frozen=True, eq=False)
class VectorEncoder:
    """Centres the vectors and gives them unit length on average, which keeps their geometry."""

    column: str
    centre: np.ndarray
    scale: float

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        values = (_vectors(frame[self.column], len(self.centre)) - self.centre) / self.scale
        return [Block("embedding", f"{self.column} vectors", np.nan_to_num(values).astype(np.float32))]


def fit_vectors(cells: pl.Series) -> VectorEncoder:
    values = np.ma.masked_invalid(_vectors(cells, None))
    return VectorEncoder(
        cells.name, values.mean(axis=0).filled(0), float(values.var(axis=0).sum() ** 0.5) or 1
    )


def _vectors(cells: pl.Series, width: int | None) -> np.ndarray:
    if cells.dtype == pl.String:
        cells = cells.str.extract_all(r"[^\[\],;\s]+")
    try:
        lists = cells.cast(pl.List(pl.Float64))
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"Column {cells.name!r} should hold vectors of numbers, such as [0.1, 0.2]."
        ) from error
    lengths = lists.list.len().fill_null(0).to_numpy()
    width = width or int(lengths[np.argmax(lengths > 0)]) or 1
    if len(wrong := np.flatnonzero((lengths > 0) & (lengths != width))):
        raise InputError(
            f"Row {wrong[0] + 1} (counting from 1) has {lengths[wrong[0]]} numbers in column {cells.name!r}, "
            f"and other rows have {width}."
        )
    values = np.full((len(cells), width), np.nan)
    values[lengths > 0] = lists.filter(lengths > 0).list.to_array(width).to_numpy().reshape(-1, width)
    check_finite(values, (cells.name,) * width)
    return values
