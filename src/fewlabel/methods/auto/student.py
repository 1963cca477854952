"""Labelling new rows: cheap students of the fitted rows' probabilities, mixed as the learners were."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.special import softmax

from fewlabel.data.features import Features, Matrix
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import Search
from fewlabel.methods.auto.learners import least_squares
from fewlabel.methods.auto.mixing import fit_weights
from fewlabel.methods.auto.spaces import Space
from fewlabel.methods.auto.views import FeatureView
from fewlabel.methods.vote import linked_vote, vote

SAMPLE = 10_000
# With one draw for each of a few rows, luck would set the weights.
LEAST_DRAWS = 1000
# A vote needs rows that are near, but not the very nearest.
PROBES = 4


@dataclass(frozen=True, eq=False)
class SpaceStudent:
    """A linear model on one space, and a vote among the fitted rows nearest in it."""

    space: Space
    slopes: np.ndarray
    intercepts: np.ndarray
    points: np.ndarray
    probabilities: np.ndarray

    def scores(self, features: Features, device: str) -> list[np.ndarray]:
        wide = self.space.wide(features)
        return [
            wide @ self.slopes + self.intercepts,
            _log(vote(self.space.compact(wide), self._search, self.probabilities, device)),
        ]

    @cached_property
    def _search(self) -> Search:
        return Search(self.points, PROBES)


@dataclass(frozen=True, eq=False)
class Students:
    """`alone` and `linked` are the weights and class biases for rows without and with links."""

    probabilities: np.ndarray
    spaces: tuple[SpaceStudent, ...]
    alone: np.ndarray
    linked: np.ndarray | None

    @classmethod
    def fit(
        cls,
        views: list[FeatureView],
        graph: Graph | None,
        everyone: np.ndarray,
        rng: np.random.Generator,
        viewed: np.ndarray | None = None,
    ) -> "Students":
        """`everyone` has all rows' probabilities. The views cover all rows too, or else the `viewed` ones."""
        probabilities = everyone if viewed is None else everyone[viewed]
        # The mix is fitted on rows that the students did not study, labelled by a draw from their beliefs.
        sample = rng.permutation(len(probabilities))[:SAMPLE]
        studied, tested = np.split(sample, [int(0.75 * len(sample))])
        tested = np.tile(tested, max(1, LEAST_DRAWS // max(1, len(tested))))
        drawn = (probabilities[tested].cumsum(axis=1)[:, :-1] < rng.random((len(tested), 1))).sum(axis=1)
        scores, spaces = [], []
        for view in views:
            slopes, intercepts = _linear(view.wide[studied], probabilities[studied])
            scores += [
                view.wide[tested] @ slopes + intercepts,
                _log(_around(view.neighbours, probabilities, tested)),
            ]
            spaces.append(
                SpaceStudent(
                    view.space,
                    *_linear(view.wide[sample], probabilities[sample]),
                    view.compact,
                    probabilities,
                )
            )
        if graph is None:
            return cls(everyone, tuple(spaces), _weights(scores, drawn), None)
        linked = _weights(
            [*scores, _log(_around(graph, everyone, tested if viewed is None else viewed[tested]))], drawn
        )
        return cls(everyone, tuple(spaces), _weights(scores, drawn), linked)

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        scores = [part for space in self.spaces for part in space.scores(features, device)]
        predicted = _mixed(scores, self.alone)
        if links is None or self.linked is None:
            return predicted
        around = linked_vote(self.probabilities, links, device)
        return np.where(
            around.any(axis=1, keepdims=True), _mixed([*scores, _log(around)], self.linked), predicted
        )


def _linear(points: Matrix, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scaled so that a sure row's score is about as large as a vote's."""
    targets = torch.tensor(4 * probabilities, dtype=torch.float32)
    slopes, intercepts = least_squares(points, targets, torch.ones(len(targets), 1), penalty=1.0)
    return slopes.numpy(), intercepts.numpy()


def _around(graph: Graph, probabilities: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return graph.adjacency[rows] @ probabilities / np.maximum(graph.degrees[rows], 1e-30)[:, None]


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + 0.01)


def _weights(scores: list[np.ndarray], codes: np.ndarray) -> np.ndarray:
    return fit_weights(np.stack(scores), codes, np.full(len(scores), 1 / len(scores)), offset=False)


def _mixed(scores: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    return softmax(np.tensordot(weights[: len(scores)], np.stack(scores), 1) + weights[len(scores) :], axis=1)
