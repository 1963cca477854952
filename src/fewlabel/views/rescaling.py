"""Fitting the rescaling of features, without labels, so that distances and dot products mean something."""

import numpy as np
from scipy import sparse

from fewlabel.data.features import LEAST_ROWS, Features
from fewlabel.model.spaces import Counts, Ranks
from fewlabel.views.screening import screen_columns

SAMPLE, KNOTS = 20_000, 128


def fit_rescaling(features: Features) -> Counts | Ranks | None:
    kind = features.blocks[0].kind
    if kind == "sparse":
        return _fit_counts(features.matrix)
    return _fit_ranks(features.matrix, features.columns) if kind == "numbers" else None


def _fit_counts(values: sparse.csr_array) -> Counts:
    rows_with = np.bincount(values.indices, minlength=values.shape[1])
    rarity = np.sqrt(1 + np.log((1 + values.shape[0]) / (1 + rows_with)))
    sizes = np.sort(np.abs(values.data))[max(0, values.nnz // 2 - 1) :][:LEAST_ROWS]
    return Counts(rarity.astype(np.float32), float(sizes.mean() if values.nnz else 1) or 1.0)


def _fit_ranks(values: np.ndarray, names: list[str]) -> Ranks:
    ordered = np.sort(values[:: len(values) // SAMPLE + 1].T, axis=1)
    rows = ordered.shape[1]
    # A plain quantile would be one row's value, so each knot is the mean of a few.
    width = min(rows, LEAST_ROWS)
    starts = np.linspace(0, rows - width, np.clip(rows // width, 2, KNOTS)).round().astype(int)
    knots = (
        ordered[:, starts[:, None] + np.arange(width)].mean(axis=2, dtype=np.float64).astype(ordered.dtype)
    )
    ranks = np.array(
        [own.searchsorted(at) + own.searchsorted(at, "right") for own, at in zip(ordered, knots, strict=True)]
    )
    ranks = (ranks / rows - 1) * 3**0.5
    scores = (knots - ordered.mean(axis=1, keepdims=True)) / np.maximum(
        ordered.std(axis=1, keepdims=True), 1e-12
    )
    images = (ranks + np.clip(scores * ranks.std(axis=1, keepdims=True), -5, 5)) / 2
    relevance = screen_columns(values, names)
    if relevance is None:
        return Ranks(knots, images, screened=False)
    return Ranks(knots, images * np.sqrt(relevance)[:, None], screened=True)
