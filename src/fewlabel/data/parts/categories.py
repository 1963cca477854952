"""Categories and codes, one-hot. A missing or unseen category is all zeros."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.columns.cells import without_missing
from fewlabel.data.columns.codes import CodePart, code_parts
from fewlabel.data.columns.spellings import case_folds
from fewlabel.data.features import Block, Oddity

MAX_CATEGORIES = 2000  # The commonest of each column.
MAX_DENSE_WIDTH = 128


@dataclass(frozen=True)
class CategoryEncoder:
    """A category is in lower case, unless its case matters. `codes` are cut from their columns first."""

    categories: dict[str, list[str]]
    codes: tuple[CodePart, ...] = ()

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        rows, places = [], []
        columns: list[str] = []
        for name, known in self.categories.items():
            codes = _places(self._cells(frame, name), known)
            rows.append(codes.is_not_null().arg_true().to_numpy().astype(np.int32))
            places.append(codes.drop_nulls().to_numpy().astype(np.int32) + len(columns))
            columns += [f"{name} = {category}" for category in known]
        cells = np.concatenate(rows), np.concatenate(places)
        values = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(frame), len(columns)))
        if len(columns) > MAX_DENSE_WIDTH:
            return [Block("sparse", "categories", values, tuple(columns))]
        return [Block("numbers", "categories", values.toarray(), tuple(columns))]

    def unseen(self, frame: pl.DataFrame) -> list[Oddity]:
        found = []
        for name, known in self.categories.items():
            cells = self._cells(frame, name)
            if len(new := without_missing(cells.filter(_places(cells, known).is_null())).drop_nulls()):
                found.append(Oddity(name, "not seen in the fit", len(new), new[0]))
        return found

    def _cells(self, frame: pl.DataFrame, name: str) -> pl.Series:
        part = next((own for own in self.codes if own.name == name), None)
        return frame[name] if part is None else part.of(frame[part.column])


def fit_categories(categories: pl.DataFrame, codes: pl.DataFrame) -> CategoryEncoder:
    parts = [part for cells in codes for part in code_parts(cells) or [CodePart(cells.name, 0, ".+")]]
    columns = [*categories, *(part.of(codes[part.column]) for part in parts)]
    return CategoryEncoder({cells.name: _commonest(cells) for cells in columns}, tuple(parts))


def _commonest(cells: pl.Series) -> list[str]:
    counts = cells.cast(pl.String).alias("category").value_counts()
    counts = counts.with_columns(_trimmed(counts["category"])).drop_nulls().group_by("category").sum()
    spellings, lower = counts["category"], counts["category"].str.to_lowercase()
    folds = case_folds(dict(counts.sort("category").iter_rows()) if lower.is_duplicated().any() else {})
    apart = Counter(fold.lower() for fold in set(folds.values()))
    cased = lower.is_in([fold for fold, count in apart.items() if count > 1])
    totals = counts.with_columns(spellings.zip_with(cased, lower)).group_by("category").sum()
    return sorted(
        totals.sort(["count", "category"], descending=[True, False])["category"].head(MAX_CATEGORIES)
    )


def _places(cells: pl.Series, known: list[str]) -> pl.Series:
    """Each cell's place among the known categories: as it is spelled or, failing that, in lower case."""
    text = cells.cast(pl.String)
    spellings = text.unique().drop_nulls()
    trimmed = _trimmed(spellings)
    exact, folded = (own.cast(pl.Enum(known), strict=False) for own in (trimmed, trimmed.str.to_lowercase()))
    places = exact.to_physical().fill_null(folded.to_physical())
    return text.replace_strict(spellings, places, default=None, return_dtype=pl.Int32)


def _trimmed(text: pl.Series) -> pl.Series:
    return text.str.normalize().str.strip_chars().str.replace(r"^(-?\d+)\.0$", "$1").replace("", None)
