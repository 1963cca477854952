"""Label a row from the fitted rows that it links to or resembles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from fewlabel.data.features import Features, Matrix, zero_rows
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import Search
from fewlabel.graph.points import as_points
from fewlabel.graph.propagate import propagate
from fewlabel.graph.rules import Clamped

VOTERS = 10


class Metric(Protocol):
    def points(self, features: Features) -> Matrix:
        """Where rows lie for the purpose of finding neighbours."""


@dataclass(frozen=True, eq=False)
class Euclidean:
    def points(self, features: Features) -> Matrix:
        return as_points(features)


@dataclass(frozen=True, eq=False)
class NeighbourVote:
    """Links decide where they lead to a fitted row; elsewhere the nearest fitted rows do."""

    probabilities: np.ndarray
    points: Matrix | None
    metric: Metric

    @classmethod
    def fit(
        cls, probabilities: np.ndarray, features: Features | None, metric: Metric, device: str
    ) -> "NeighbourVote":
        """Rows whose probabilities are all zero are labelled from their features."""
        if features is None:
            return cls(probabilities, None, metric)
        points, unreached = metric.points(features), zero_rows(probabilities)
        if unreached.any():
            probabilities = probabilities.copy()
            probabilities[unreached] = vote(
                points[unreached], Search(points[~unreached]), probabilities[~unreached], device
            )
        return cls(probabilities, points, metric)

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        if features is None or self.points is None:
            return linked_vote(self.probabilities, links, device)
        alike = vote(self.metric.points(features), self._search, self.probabilities, device)
        if links is None:
            return alike
        linked = linked_vote(self.probabilities, links, device)
        return np.where(linked.any(axis=1, keepdims=True), linked, alike)

    @cached_property
    def _search(self) -> Search:
        return Search(self.points)


def vote(queries: Matrix, points: Search, values: np.ndarray, device: str) -> np.ndarray:
    """The mean of `values` over each query's nearest points, the closer weighing more."""
    weights = points.nearest(queries, VOTERS, device).matrix(len(values))
    return weights @ values / np.maximum(weights.sum(axis=1), 1e-30)[:, None]


def linked_vote(probabilities: np.ndarray, links: Graph | None, device: str) -> np.ndarray:
    """Propagation to the new rows, with the fitted rows clamped."""
    assert links is not None
    fitted = len(probabilities)
    known = np.pad(probabilities, ((0, links.size - fitted), (0, 0)))
    return propagate(links, known, Clamped(), device)[fitted:]
