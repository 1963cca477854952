"""How much say a view or an opinion has before any label is checked: a log-linear model of statistics
that need no labels. Its coefficients are learned across tasks, by `benchmarks/priors`."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

# The value of each statistic, by the row and name of its coefficient.
Terms = dict[tuple[str, str], float]

PATH = Path(__file__).with_suffix(".json")
COEFFICIENTS: dict[str, dict[str, float]] = json.loads(PATH.read_bytes())


def terms(row: str, **statistics: float) -> Terms:
    return {(row, name): float(value) for name, value in statistics.items()}


def score(own: Terms, coefficients: dict[str, dict[str, float]] = COEFFICIENTS) -> float:
    """A statistic that has no coefficient yet counts for nothing."""
    return sum(coefficients.get(row, {}).get(name, 0) * value for (row, name), value in own.items())


def shares(contenders: Sequence[Terms]) -> np.ndarray:
    scores = np.array([score(own) for own in contenders])
    powers = np.exp(scores - scores.max())
    return powers / powers.sum()
