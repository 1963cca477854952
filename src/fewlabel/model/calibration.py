"""The confidence below which rows must be left blank for the rest to reach a precision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from fewlabel.errors import InputError

# Even in log-odds, since most of the choice lies near 1.
CUTS = np.append(0, 1 / (1 + np.exp(-np.linspace(-6, 14, 1000))))


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each of the rising `cuts`: the `expected` precision of the rows that reach it, and how many
    held-out labels reach it and were `right`."""

    cuts: np.ndarray
    expected: np.ndarray
    seen: np.ndarray
    right: np.ndarray

    @classmethod
    def of(
        cls,
        confidence: np.ndarray,
        held_out: np.ndarray,
        codes: np.ndarray,
        cuts: np.ndarray = CUTS,
        limit: Callable[[np.ndarray], np.ndarray] = np.ones_like,
    ) -> Self:
        """`limit` gives the most precision that so many of the surest rows can be expected to have."""
        cuts = cuts[cuts <= confidence.max(initial=-1)]

        def reaching(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            bins = np.bincount(cuts.searchsorted(values, "right"), weights, len(cuts) + 1)
            return bins[:0:-1].cumsum()[::-1]

        checked, right = held_out.max(axis=1), held_out.argmax(axis=1) == codes
        expected = np.minimum(
            reaching(confidence, confidence) / (counts := reaching(confidence)), limit(counts)
        )
        return cls(cuts, expected, reaching(checked), reaching(checked[right]))

    def least_confidence(self, precision: float) -> float:
        """The rows at or above it reach `precision` by their own confidence, and the held-out labels there
        do not fall short of it by more than chance allows. It is infinite if no row can be kept."""
        if not 0 < precision <= 1:
            raise InputError(f"A precision is a share from 0 to 1, such as 0.95, not {precision}.")
        reached = (self.expected >= precision) & (scipy.special.bdtr(self.right, self.seen, precision) >= 0.2)
        return 0.0 if reached[:1].any() else float(self.cuts[reached].min(initial=np.inf))
