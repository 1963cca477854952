"""The confidence below which rows must be left blank for the rest to reach a precision."""

import numpy as np
from scipy.stats import binom


def least_confidence(
    precision: float, confidence: np.ndarray, held_out: np.ndarray, codes: np.ndarray
) -> float:
    """The rows at or above it reach `precision` by their own `confidence`, and the held-out labels there
    do not fall short of it by more than chance allows. It is infinite if no row can be kept."""
    ordered = np.sort(confidence)[::-1]
    expected = np.cumsum(ordered) / np.arange(1, len(ordered) + 1)
    order = np.argsort(-held_out.max(axis=1))
    seen = np.searchsorted(-held_out.max(axis=1)[order], -ordered, side="right")
    right = np.concatenate([[0], np.cumsum((held_out.argmax(axis=1) == codes)[order])])[seen]
    reached = (expected >= precision) & (binom.cdf(right, seen, precision) >= 0.2)
    if reached[-1]:
        return 0.0
    return float(ordered[reached].min(initial=np.inf))
