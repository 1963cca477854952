"""Fitting the rescaling of features, without labels, so that distances and dot products mean something."""

import numpy as np
from scipy import sparse

from fewlabel.data.features import LEAST_ROWS, Matrix
from fewlabel.model.spaces import Counts, Ranks
from fewlabel.views.offers import Offer
from fewlabel.views.screening import screen_columns

SAMPLE, KNOTS, LEAST_FOR_RANKS, MOST_SCORE = 20_000, 128, 30, 5.0
# Counts this many times the usual size, or as much smaller, are in another unit.
FAR_OFF = 30


def fit_rescaling(values: Matrix, offer: Offer) -> Counts | Ranks | None:
    if offer.plain.form == "counts":
        return _fit_counts(values)
    return _fit_ranks(values, offer.sources) if offer.plain.form == "table" else None


def _fit_counts(values: sparse.csr_array) -> Counts:
    rows_with, sizes = np.bincount(values.indices, minlength=values.shape[1]), np.abs(values.data)
    rarity = np.sqrt(1 + np.log((1 + values.shape[0]) / (1 + rows_with)))
    typical = (
        float(np.sort(sizes)[max(0, values.nnz // 2 - 1) :][:LEAST_ROWS].mean() if values.nnz else 1) or 1.0
    )
    means = np.bincount(values.indices, sizes, len(rows_with)) / np.maximum(rows_with, 1) / typical
    far = (rows_with >= LEAST_ROWS) & (means > 0) & ((means > FAR_OFF) | (means < 1 / FAR_OFF))
    units = np.exp2(np.log2(np.where(far, means, 1)).round()).astype(np.float32) if far.any() else None
    return Counts(rarity.astype(np.float32), typical, units)


def _fit_ranks(values: np.ndarray, names: tuple[str, ...]) -> Ranks:
    ordered = np.sort(values[:: len(values) // SAMPLE + 1].T, axis=1)
    knots, images = _halfway(ordered) if len(values) >= LEAST_FOR_RANKS else _straight(ordered)
    relevance = screen_columns(values, names)
    if relevance is None:
        return Ranks(knots, images, screened=False)
    return Ranks(knots, images * np.sqrt(relevance)[:, None], screened=True)


def _halfway(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A plain quantile would be one row's value, so each knot is the mean of a few."""
    rows = ordered.shape[1]
    starts = np.linspace(0, rows - LEAST_ROWS, min(rows // LEAST_ROWS, KNOTS)).round().astype(int)
    knots = (
        ordered[:, starts[:, None] + np.arange(LEAST_ROWS)]
        .mean(axis=2, dtype=np.float64)
        .astype(ordered.dtype)
    )
    ranks = np.array(
        [own.searchsorted(at) + own.searchsorted(at, "right") for own, at in zip(ordered, knots, strict=True)]
    )
    ranks = (ranks / rows - 1) * 3**0.5
    scores = (knots - ordered.mean(axis=1, keepdims=True)) / np.maximum(
        ordered.std(axis=1, keepdims=True), 1e-12
    )
    return knots, (ranks + np.clip(scores * ranks.std(axis=1, keepdims=True), -MOST_SCORE, MOST_SCORE)) / 2


def _straight(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standard scores."""
    ends, spread = np.array([-MOST_SCORE, MOST_SCORE]), ordered.std(axis=1, keepdims=True)
    return ordered.mean(axis=1, keepdims=True) + spread * ends, (spread > 0) * ends
