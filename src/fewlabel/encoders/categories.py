"""Categories and codes, one-hot. A missing or unseen category is all zeros."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.columns.cells import without_missing
from fewlabel.data.columns.codes import CodePart, code_parts
from fewlabel.data.columns.spellings import case_folds
from fewlabel.data.features import LEAST_ROWS, Block, Oddity, feature_name

MAX_CATEGORIES = 2000  # The commonest of each column.
MAX_DENSE_WIDTH = 128


@dataclass(frozen=True)
class CategoryEncoder:
    """A category is in lower case, unless its case matters. `codes` are cut from their columns first.

    `rare` are each column's categories that too few rows have. One that is None matches nothing.
    """

    categories: dict[str, list[str | None]]
    codes: tuple[CodePart, ...] = ()
    rare: dict[str, list[str]] = field(default_factory=dict)

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        rows, places = [], []
        columns: list[str] = []
        for name, known in self.categories.items():
            codes = _places(self._cells(frame, name), known)
            rows.append(codes.is_not_null().arg_true().to_numpy().astype(np.int32))
            places.append(codes.drop_nulls().to_numpy().astype(np.int32) + len(columns))
            columns += [feature_name(name, category or "") for category in known]
        cells = np.concatenate(rows), np.concatenate(places)
        values = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(frame), len(columns)))
        names = self.rare_features
        rare = tuple(place for place, name in enumerate(columns) if name in names)
        if len(columns) > MAX_DENSE_WIDTH:
            return [Block("sparse", "categories", values, tuple(columns), rare=rare)]
        return [Block("numbers", "categories", values.toarray(), tuple(columns), rare=rare)]

    def unseen(self, frame: pl.DataFrame) -> list[Oddity]:
        found = []
        for name, known in self.categories.items():
            cells = self._cells(frame, name)
            if len(new := without_missing(cells.filter(_places(cells, known).is_null())).drop_nulls()):
                found.append(Oddity(name, "rare or not seen in the fit", len(new), new[0]))
        return found

    @property
    def rare_features(self) -> set[str | None]:
        return {feature_name(name, value) for name, rare in self.rare.items() for value in rare}

    def without_rare(self) -> Self:
        rare = {name: set(own) for name, own in self.rare.items()}
        common = {
            name: [None if own in rare.get(name, ()) else own for own in known]
            for name, known in self.categories.items()
        }
        return replace(self, categories=common, rare={})

    def _cells(self, frame: pl.DataFrame, name: str) -> pl.Series:
        part = next((own for own in self.codes if own.name == name), None)
        return frame[name] if part is None else part.of(frame[part.column])


def fit_categories(categories: pl.DataFrame, codes: pl.DataFrame) -> CategoryEncoder:
    parts = [part for cells in codes for part in code_parts(cells) or [CodePart(cells.name, 0, ".+")]]
    columns = [*categories, *(part.of(codes[part.column]) for part in parts)]
    counts = {cells.name: _commonest(cells) for cells in columns}
    known = {name: own["category"].to_list() for name, own in counts.items()}
    rare = {
        name: own.filter(pl.col("count") < LEAST_ROWS)["category"].to_list() for name, own in counts.items()
    }
    return CategoryEncoder(known, tuple(parts), rare)


def _commonest(cells: pl.Series) -> pl.DataFrame:
    counts = cells.cast(pl.String).alias("category").value_counts()
    counts = counts.with_columns(_trimmed(counts["category"])).drop_nulls().group_by("category").sum()
    spellings, lower = counts["category"], counts["category"].str.to_lowercase()
    folds = case_folds(dict(counts.sort("category").iter_rows()) if lower.is_duplicated().any() else {})
    apart = Counter(fold.lower() for fold in set(folds.values()))
    cased = lower.is_in([fold for fold, count in apart.items() if count > 1])
    totals = counts.with_columns(spellings.zip_with(cased, lower)).group_by("category").sum()
    return totals.sort(["count", "category"], descending=[True, False]).head(MAX_CATEGORIES).sort("category")


def _places(cells: pl.Series, known: list[str | None]) -> pl.Series:
    """Each cell's place among the known categories: as it is spelled or, failing that, in lower case."""
    text = cells.cast(pl.String)
    spellings = text.unique().drop_nulls()
    trimmed = _trimmed(spellings)
    by_name = {name: place for place, name in enumerate(known) if name is not None}
    exact, folded = (
        own.replace_strict(by_name, default=None, return_dtype=pl.Int32)
        for own in (trimmed, trimmed.str.to_lowercase())
    )
    places = exact.fill_null(folded)
    return text.replace_strict(spellings, places, default=None, return_dtype=pl.Int32)


def _trimmed(text: pl.Series) -> pl.Series:
    return text.str.normalize().str.strip_chars().str.replace(r"^(-?\d+)\.0$", "$1").replace("", None)
