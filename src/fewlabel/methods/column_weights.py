"""A weight for each named column."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fewlabel.data.features import Features


def by_name(names: Sequence[str], weights: np.ndarray) -> dict[str, float]:
    """Features that share a name get their mean; the average feature weighs 1."""
    grouped = defaultdict(list)
    for name, weight in zip(names, (weights / (weights.mean() or 1)).tolist(), strict=True):
        grouped[name].append(weight)
    return {name: sum(own) / len(own) for name, own in grouped.items()}


def separation(features: Features | None, probabilities: np.ndarray) -> dict[str, float]:
    """How much of each named column's variance lies between the predicted classes."""
    named = Features(tuple(block for block in features.blocks if block.columns) if features else ())
    if not named.blocks:
        return {}
    values, sizes = named.matrix, probabilities.sum(axis=0)
    centre = values.mean(axis=0)
    means = values.T @ probabilities / np.maximum(sizes, 1e-9)
    between = np.square(means - centre[:, None]) @ sizes / len(probabilities)
    return by_name(named.columns, between / np.maximum((values * values).mean(axis=0) - centre**2, 1e-9))
