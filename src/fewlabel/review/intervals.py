"""Accuracy, macro-F1, recall, precision and class shares, each with a 90% interval."""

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
    """`recall` is None for a class with no scored row. `confusion` counts true x predicted classes.

    `precision` is None for a class that was never predicted, and for all unless the rows are a random sample.
    """

    accuracy: Estimate
    macro_f1: Estimate
    recall: tuple[Estimate | None, ...]
    confusion: np.ndarray
    precision: tuple[Estimate | None, ...]


@dataclass(frozen=True, eq=False)
class Sample:
    """Scored rows. Those of one group may all be right or wrong together, so it counts as one observation."""

    truth: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    widening: float = 1

    def score(self, predicted: np.ndarray, classes: int) -> Scores:
        everyone, cells = np.arange(len(predicted)), self.truth * classes + predicted
        right = predicted == self.truth

        def by_class(codes: np.ndarray) -> tuple[Estimate | None, ...]:
            members = (np.flatnonzero(codes == code) for code in range(classes))
            return tuple(self._share(right, rows) if len(rows) else None for rows in members)

        weighted = np.bincount(cells, self.weights, classes**2).reshape(classes, classes)
        return Scores(
            self._share(right, everyone),
            _macro_f1(weighted * self._effective(everyone) / weighted.sum()),
            by_class(self.truth),
            np.bincount(cells, minlength=classes**2).reshape(classes, classes),
            (None,) * classes if np.ptp(self.weights) else by_class(predicted),
        )

    def _effective(self, rows: np.ndarray) -> float:
        totals = np.bincount(self.groups[rows], self.weights[rows])
        return totals.sum() ** 2 / np.square(totals).sum() / self.widening**2

    def _share(self, right: np.ndarray, rows: np.ndarray) -> Estimate:
        return wilson(float(np.average(right[rows], weights=self.weights[rows])), self._effective(rows))


def powered_share(members: np.ndarray, predicted: np.ndarray, overall: float, rows: int) -> Estimate:
    """Prediction-powered inference (PPI++, Angelopoulos et al.) of a class's share of so many `rows`.

    A random sample of them has known `members` and `predicted` chances, whose mean over all is `overall`.
    The interval is Wilson's, for the size of a plain sample that would be as precise.
    """
    count, variance = len(members), members.var()
    if count >= rows:
        return Estimate(*[float(members.mean())] * 3)
    slope = float(
        np.clip(np.mean((predicted - predicted.mean()) * members) / (predicted.var() + 1e-12), 0, 1)
    )
    # A slope that rests on a few members would add more noise than it takes away.
    fewer = min(members.sum(), count - members.sum())
    slope *= fewer / (fewer + 3)
    residuals = members - slope * predicted
    # A pseudo-count of errors, since a small sample often happens to hold none.
    gain = max(1, variance / (residuals.var() + 1.5 / count))
    share = float(np.clip(slope * overall + residuals.mean(), 0, 1))
    return wilson(share, count * gain / (1 - count / rows))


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
