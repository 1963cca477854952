"""Category columns, one-hot. A missing or unseen category is all zeros."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.features import Block

MAX_CATEGORIES = 2000  # The commonest of each column.
MAX_DENSE_WIDTH = 128


@dataclass(frozen=True)
class CategoryEncoder:
    categories: dict[str, list[str]]

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        rows, places = [], []
        columns: list[str] = []
        for name, known in self.categories.items():
            codes = _normalised(frame[name]).cast(pl.Enum(known), strict=False).to_physical()
            rows.append(codes.is_not_null().arg_true().to_numpy().astype(np.int32))
            places.append(codes.drop_nulls().to_numpy().astype(np.int32) + len(columns))
            columns += [f"{name} = {category}" for category in known]
        cells = np.concatenate(rows), np.concatenate(places)
        values = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(frame), len(columns)))
        if len(columns) > MAX_DENSE_WIDTH:
            return [Block("sparse", "categories", values, tuple(columns))]
        return [Block("numbers", "categories", values.toarray(), tuple(columns))]


def fit_categories(frame: pl.DataFrame) -> CategoryEncoder:
    return CategoryEncoder({cells.name: _commonest(_normalised(cells)) for cells in frame})


def _commonest(cells: pl.Series) -> list[str]:
    counts = cells.alias("category").drop_nulls().value_counts()
    ranked = counts.sort(["count", "category"], descending=[True, False])
    return sorted(ranked["category"].head(MAX_CATEGORIES))


def _normalised(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String)
    spellings = text.unique().drop_nulls()
    plain = spellings.str.normalize().str.strip_chars().str.to_lowercase().str.replace(r"^(-?\d+)\.0$", "$1")
    return text.replace(spellings, plain.replace("", None))
