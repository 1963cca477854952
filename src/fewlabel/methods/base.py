"""What every method takes and returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from fewlabel.data.features import Features
from fewlabel.evidence.evidence import Evidence
from fewlabel.evidence.folds import can_hide
from fewlabel.graph import Graph
from fewlabel.model.heads import Predictor
from fewlabel.model.networks import TrainedNetwork
from fewlabel.views.dataset import Dataset

History = tuple[dict[str, float], ...]


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, and what is known of their classes. It holds no label under test."""

    dataset: Dataset
    evidence: Evidence

    @property
    def features(self) -> Features | None:
        return self.dataset.features

    @property
    def graph(self) -> Graph | None:
        return self.dataset.graph

    @property
    def size(self) -> int:
        return self.dataset.size

    @property
    def device(self) -> str:
        return self.dataset.device

    @property
    def labels(self) -> np.ndarray:
        return self.evidence.labels

    @property
    def classes(self) -> int:
        return self.evidence.classes

    @property
    def labelled(self) -> np.ndarray:
        return self.evidence.labelled

    @property
    def one_hot(self) -> np.ndarray:
        return self.evidence.one_hot

    @cached_property
    def fair(self) -> np.ndarray:
        """For each labelled row, whether it is like the rows to label: neither picked as hard, nor blank."""
        return self.evidence.fair & ~np.isin(self.labelled, self.dataset.blank)

    @property
    def scored(self) -> np.ndarray:
        """For each labelled row, whether holding it out says how well the other rows are labelled."""
        return self.fair & can_hide(self.evidence.codes)

    def links(self, neighbours: int = 10) -> Graph:
        return self.dataset.links(neighbours)

    def among(self, rows: np.ndarray) -> Problem:
        return Problem(self.dataset.among(rows), self.evidence.among(rows))

    @property
    def all_nodes(self) -> Problem:
        """With an unlabelled row for each outside node."""
        dataset = self.dataset.all_nodes
        return self if dataset is self.dataset else Problem(dataset, self.evidence.grown(dataset.size))


class Selection:
    """Records each round, and prefers the best on validation labels or, without any, the latest."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.best = problem, 0.0
        self.history: History = ()

    def prefers(self, probabilities: np.ndarray, record: dict[str, float]) -> bool:
        score = self.problem.evidence.validation_accuracy(probabilities)
        checked = {} if score is None else {"validation_accuracy": score}
        self.history += ({"round": len(self.history), **record, **checked},)
        self.best = max(self.best, score or 0.0)
        return score is None or score == self.best


@dataclass(frozen=True, eq=False)
class EdgeScores:
    """A learned number for each pair of row positions."""

    pairs: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Novelty:
    """The chance of being of no labelled class: for all `rows`, and for the `labels` when held out."""

    rows: np.ndarray
    labels: np.ndarray

    @property
    def as_classes(self) -> np.ndarray:
        """For a head to learn."""
        return np.column_stack([self.rows, 1 - self.rows])


@dataclass(frozen=True, eq=False)
class ClassSizes:
    """The 90% interval of each class's share. `precisions`, classes x `tops`, are those to expect of that
    share of all rows which are likeliest to be of the class."""

    low: np.ndarray
    high: np.ndarray
    tops: np.ndarray
    precisions: np.ndarray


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
    network: TrainedNetwork | None = None
    novelty: Novelty | None = None
    detectors: tuple[Predictor, ...] = ()
    """The first column of each one's prediction is a new row's novelty."""
    sizes: ClassSizes | None = None


class Method(Protocol):
    def fit(self, problem: Problem, seed: int) -> Fit: ...
