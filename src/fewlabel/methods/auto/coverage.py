"""Whether labels cover all rows, from their conformal ranks.

Rank the rows by how close they are to the labels. If every row is of a labelled class, a label that is
held out ranks like any row. If some are of none, held-out labels keep to the top ranks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logsumexp, ndtri

BINS = 200
_SCORES = ndtri((np.arange(BINS) + 0.5) / BINS)
# Each curve is the chance, by rank, that a row is of a labelled class: a logistic step at one of these.
_STEPS, _WIDTHS = np.append([0.04, 0.08, 0.13], np.linspace(0.2, 0.95, 16)), (0.15, 0.3, 0.6)
_CURVES = np.array([expit((_SCORES - ndtri(step)) / width) for step in _STEPS for width in _WIDTHS])
# Some labels are wrong or odd, and may rank anywhere.
_DENSITIES = 0.04 + 0.96 * _CURVES
# Where all rows are covered, people may still prefer clear cases. That tilts the ranks, with no step.
_TILTED, _TILT_ODDS = np.exp(np.outer([0, 0.15, 0.3, 0.5], _SCORES)), np.array([0.9, 0.06, 0.03, 0.01])


@dataclass(frozen=True, eq=False)
class Coverage:
    """The posterior over the curves, and the log Bayes factor against all rows being covered."""

    posterior: np.ndarray
    evidence: float

    @classmethod
    def of(cls, ranks: np.ndarray, weights: np.ndarray) -> Self:
        """From the held-out labels' ranks, between 0 and 1."""
        counts = np.bincount(_bins(ranks), weights, BINS)
        stepped, tilted = (
            np.log(own / own.mean(axis=1, keepdims=True)) @ counts for own in (_DENSITIES, _TILTED)
        )
        total = logsumexp(stepped)
        return cls(np.exp(stepped - total), total - np.log(len(stepped)) - logsumexp(tilted, b=_TILT_ODDS))

    def novelty(self, ranks: np.ndarray) -> np.ndarray:
        """The chance that a row of each rank is of no labelled class."""
        return self._curve[_bins(ranks)]

    @cached_property
    def _curve(self) -> np.ndarray:
        return (1 - self.posterior @ _CURVES).clip(0, 1).astype(np.float32)


def _bins(ranks: np.ndarray) -> np.ndarray:
    return np.minimum((ranks * BINS).astype(np.int64), BINS - 1)
