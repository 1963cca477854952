"""Accuracy, macro-F1 and recall, each with a 90% interval."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

LEVEL = 0.9
# Folds share most of their training labels, so their errors vary more than independent draws would.
FOLD_WIDENING = 1.2


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Scores:
    """`recall` is None for a class with no scored row. `confusion` counts true x predicted classes."""

    accuracy: Estimate
    macro_f1: Estimate
    recall: tuple[Estimate | None, ...]
    confusion: np.ndarray


def score(
    truth: np.ndarray,
    predicted: np.ndarray,
    classes: int,
    weights: np.ndarray,
    groups: np.ndarray,
    widening: float,
) -> Scores:
    """Rows of one group may all be right or wrong together, so a group counts as a single observation."""

    def effective(rows: np.ndarray) -> float:
        totals = np.bincount(groups[rows], weights[rows])
        return totals.sum() ** 2 / np.square(totals).sum() / widening**2

    def share_right(rows: np.ndarray) -> Estimate:
        return wilson(
            float(np.average(predicted[rows] == truth[rows], weights=weights[rows])), effective(rows)
        )

    everyone, cells = np.arange(len(truth)), truth * classes + predicted
    members = (np.flatnonzero(truth == code) for code in range(classes))
    weighted = np.bincount(cells, weights, classes**2).reshape(classes, classes)
    return Scores(
        share_right(everyone),
        _macro_f1(weighted * effective(everyone) / weighted.sum()),
        tuple(share_right(rows) if len(rows) else None for rows in members),
        np.bincount(cells, minlength=classes**2).reshape(classes, classes),
    )


def wilson(share: float, count: float) -> Estimate:
    z = ndtri((1 + LEVEL) / 2)
    centre = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    half = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
    return Estimate(share, float(max(0, min(share, centre - half))), float(min(1, max(share, centre + half))))


def _macro_f1(confusion: np.ndarray) -> Estimate:
    """Over the classes with a scored row. The interval is a Bayesian bootstrap of hits and misses."""
    hits, present = confusion.diagonal(), confusion.sum(axis=1) > 0
    hits, misses = hits[present], (confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * hits)[present]
    value = float(np.mean(2 * hits / (2 * hits + misses)))
    # A pseudo-count of one for hits and for misses, shared among the classes, keeps 100% uncertain.
    hits, misses = (
        np.random.default_rng(0)
        .gamma(np.stack([hits, misses / 2]) + 1 / len(hits), size=(500, 2, len(hits)))
        .transpose(1, 0, 2)
    )
    low, high = np.quantile(
        np.mean(hits / (hits + misses + 1e-300), axis=1), [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    )
    return Estimate(value, float(min(low, value)), float(max(high, value)))
