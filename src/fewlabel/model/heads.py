"""Heads: from new rows' features and links to their probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from fewlabel.data.features import Features, zero_rows
from fewlabel.data.points import as_points
from fewlabel.graph import Graph
from fewlabel.model.spaces import Lengths, MetricSpace, Space
from fewlabel.model.vote import Vote
from fewlabel.runtime.tasks import THREAD_ROWS, in_threads, slices


class Predictor(Protocol):
    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        """Probabilities for new rows; all zero where nothing is known.

        `links` numbers the fitted rows first and the new rows after them.
        """


@dataclass(frozen=True, eq=False)
class Deferred:
    """A head that is built when first asked for, which a fold of an evaluation never does."""

    build: Callable[[], Predictor]

    @cached_property
    def built(self) -> Predictor:
        return self.build()

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        return self.built.predict(features, links, device)


def built(head: Predictor) -> Predictor:
    return head.built if isinstance(head, Deferred) else head


@dataclass(frozen=True, eq=False)
class LinkVote:
    """The probabilities of the fitted nodes that a new row's links lead to."""

    probabilities: np.ndarray

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        from fewlabel.model.links import linked_vote

        assert links is not None
        return linked_vote(self.probabilities, links, device)


@dataclass(frozen=True, eq=False)
class SpaceStudent:
    """A linear model on one space, and a vote among points in it."""

    space: Space | MetricSpace | Lengths
    slopes: np.ndarray
    intercepts: np.ndarray
    vote: Vote

    def scores(self, features: Features, device: str) -> list[np.ndarray]:
        def of_rows(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            wide = self.space.wide(features[rows])
            return wide @ self.slopes + self.intercepts, log_votes(
                self.vote(self.space.compact(wide), device)
            )

        parts = slices(len(features), len(features) if self.vote.probes else THREAD_ROWS)
        return [np.concatenate(own) for own in zip(*in_threads(of_rows, parts), strict=True)]


@dataclass(frozen=True, eq=False)
class Students:
    """A mix of scores. `alone` and `linked` are the weights and class biases without and with `links`."""

    spaces: tuple[SpaceStudent, ...]
    alone: np.ndarray
    links: LinkVote | None = None
    linked: np.ndarray | None = None

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        scores = [part for space in self.spaces for part in space.scores(features, device)]
        predicted = _mixed(scores, self.alone)
        if links is None or self.links is None or self.linked is None:
            return predicted
        around = self.links.predict(None, links, device)
        reached = around.any(axis=1, keepdims=True)
        return np.where(reached, _mixed([*scores, log_votes(around)], self.linked), predicted)


@dataclass(frozen=True, eq=False)
class Averaged:
    """`weight` is that of the links `alone`, for the rows that links reach."""

    both: Predictor
    alone: Predictor
    weight: float

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        both = self.both.predict(features, links, device)
        if links is None:
            return both
        alone = self.alone.predict(None, links, device)
        return blended(both, alone, self.weight * ~zero_rows(alone))


@dataclass(frozen=True, eq=False)
class Perceptrons:
    """The mean prediction of trained MLPs. Each member is its layers' weights and biases."""

    members: tuple[tuple[tuple[np.ndarray, np.ndarray], ...], ...]
    leak: float

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        rows, predictions = as_points(features), []
        for *hidden, (weights, biases) in self.members:
            values = rows
            for own_weights, own_biases in hidden:
                values = values @ own_weights + own_biases
                values = np.maximum(values, self.leak * values)
            predictions.append(softmax(values @ weights + biases))
        return np.mean(predictions, axis=0)


def log_votes(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + 0.01)


def blended(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (first + weights[:, None] * (second - first)).astype(first.dtype)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along rows. SciPy's would add a tenth of a second to each command's start."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.divide(powers, powers.sum(axis=1, keepdims=True), out=powers)


def _mixed(scores: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    logits = sum(float(weight) * own for weight, own in zip(weights, scores, strict=False))
    return softmax(logits + weights[len(scores) :].astype(np.float32))
