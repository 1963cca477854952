"""What every method takes and returns."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from fewlabel.data.features import Features
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import knn_graph
from fewlabel.graph.points import as_points

Kept = TypeVar("Kept")
History = tuple[dict[str, float], ...]


@dataclass(frozen=True, eq=False)
class Problem:
    """Features, links or both, and class codes with -1 for unlabelled. It holds no label under test.

    `suggested` are labelled rows that were picked for being hard, and so are no fair sample. The graph may
    have more nodes than there are rows; `methods.outside` gives a method a row for each.
    """

    features: Features | None
    graph: Graph | None
    labels: np.ndarray
    classes: int
    validation: np.ndarray | None = None
    class_shares: np.ndarray | None = None
    device: str = "cpu"
    suggested: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    _kept: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def outside_nodes(self) -> int:
        return 0 if self.graph is None else self.graph.size - self.size

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.labels >= 0)

    @cached_property
    def one_hot(self) -> np.ndarray:
        return one_hot(self.labels, self.classes)

    def links(self, neighbours: int = 10) -> Graph:
        """The given graph, or else the nearest-neighbour graph of the features."""
        if self.graph is not None:
            return self.graph
        features = self.features
        assert features is not None
        return self.once(
            ("neighbours", neighbours), lambda: knn_graph(as_points(features), neighbours, self.device)
        )

    def once(self, name: Hashable, compute: Callable[[], Kept]) -> Kept:
        """Work that needs no labels, kept for every problem made from this one by hiding some."""
        key = name, self.features, self.graph
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def among(self, rows: np.ndarray) -> "Problem":
        """Only these rows, which are in order, and no links."""
        return Problem(
            None if self.features is None else self.features[rows],
            None,
            self.labels[rows],
            self.classes,
            None if self.validation is None else self.validation[rows],
            self.class_shares,
            self.device,
            np.flatnonzero(np.isin(rows, self.suggested)),
        )

    @property
    def content(self) -> "Problem":
        """Without the work that it has kept."""
        return replace(self, _kept={})

    def validation_accuracy(self, probabilities: np.ndarray) -> float | None:
        if self.validation is None or self.validation.max() < 0:
            return None
        rows = self.validation >= 0
        return float(np.mean(probabilities[rows].argmax(axis=1) == self.validation[rows]))


class Selection:
    """Records each round, and prefers the best on validation labels or, without any, the latest."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.best = problem, 0.0
        self.history: History = ()

    def prefers(self, probabilities: np.ndarray, record: dict[str, float]) -> bool:
        score = self.problem.validation_accuracy(probabilities)
        checked = {} if score is None else {"validation_accuracy": score}
        self.history += ({"round": len(self.history), **record, **checked},)
        self.best = max(self.best, score or 0.0)
        return score is None or score == self.best


class Predictor(Protocol):
    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        """Probabilities for new rows; all zero where nothing is known.

        `links` numbers the fitted rows first and the new rows after them.
        """


@dataclass(frozen=True, eq=False)
class Deferred:
    """A predictor that is built when first asked for, which a fold of an evaluation never does."""

    build: Callable[[], Predictor]

    @cached_property
    def built(self) -> Predictor:
        return self.build()

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        return self.built.predict(features, links, device)


@dataclass(frozen=True, eq=False)
class EdgeScores:
    """A learned number for each pair of row positions."""

    pairs: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    probabilities: np.ndarray
    predictor: Predictor
    history: History = ()
    edges: EdgeScores | None = None
    column_weights: dict[str, float] = field(default_factory=dict)
    explanation: str = ""
    held_out: np.ndarray | None = None
    """For each labelled row, its probabilities when its own label was hidden."""

    def with_built_predictor(self) -> "Fit":
        return replace(self, predictor=self.predictor.built) if isinstance(self.predictor, Deferred) else self


class Method(Protocol):
    def fit(self, problem: Problem, seed: int) -> Fit: ...


def one_hot(codes: np.ndarray, classes: int) -> np.ndarray:
    """All zero where the code is -1."""
    rows, hot = np.flatnonzero(codes >= 0), np.zeros((len(codes), classes), np.float32)
    hot[rows, codes[rows]] = 1
    return hot
