"""Rescaling features without labels, so that distances and dot products mean something."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.graph.points import unit_rows
from fewlabel.methods.deeplp.screen import screen_columns

SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Counts:
    """Damps large counts and common columns, and gives each row unit length."""

    rarity: np.ndarray
    typical: float

    @classmethod
    def fit(cls, values: sparse.csr_array) -> "Counts":
        rows_with = np.bincount(values.indices, minlength=values.shape[1])
        rarity = np.sqrt(1 + np.log((1 + values.shape[0]) / (1 + rows_with)))
        return cls(
            rarity.astype(np.float32), float(np.median(np.abs(values.data)) if values.nnz else 1) or 1.0
        )

    def __call__(self, values: sparse.csr_array) -> sparse.csr_array:
        damped = (
            np.sign(values.data) * np.log1p(np.abs(values.data) / self.typical) * self.rarity[values.indices]
        )
        return unit_rows(sparse.csr_array((damped, values.indices, values.indptr), shape=values.shape))


@dataclass(frozen=True, eq=False)
class Ranks:
    """Halfway between each column's values and their ranks: outliers and rare flags stop ruling distances."""

    knots: np.ndarray
    images: np.ndarray
    screened: bool

    @classmethod
    def fit(cls, values: np.ndarray, names: list[str]) -> "Ranks":
        ordered = np.sort(values[:: len(values) // SAMPLE + 1].T, axis=1)
        knots = ordered[:, np.linspace(0, ordered.shape[1] - 1, 128).round().astype(int)]
        ranks = np.array(
            [
                column.searchsorted(at) + column.searchsorted(at, "right")
                for column, at in zip(ordered, knots, strict=True)
            ]
        )
        ranks = (ranks / ordered.shape[1] - 1) * 3**0.5
        scores = (knots - ordered.mean(axis=1, keepdims=True)) / np.maximum(
            ordered.std(axis=1, keepdims=True), 1e-12
        )
        images = (ranks + np.clip(scores * ranks.std(axis=1, keepdims=True), -5, 5)) / 2
        relevance = screen_columns(values, names)
        if relevance is None:
            return cls(knots, images, screened=False)
        return cls(knots, images * np.sqrt(relevance)[:, None], screened=True)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scaled = np.empty(values.shape, np.float32)
        for column, (knots, images) in enumerate(zip(self.knots, self.images, strict=True)):
            scaled[:, column] = np.interp(values[:, column], knots, images)
        return scaled
