"""How GAM turns confident predictions into labels for its next round."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from fewlabel.evidence.evidence import one_hot
from fewlabel.graph import Graph
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.sparse import Sparse
from fewlabel.methods.base import Problem


class SelfLabeller(Protocol):
    def targets(
        self,
        problem: Problem,
        probabilities: np.ndarray,
        previous: np.ndarray,
        trusted: Graph,
        progress: float,
    ) -> np.ndarray:
        """Rows x classes training targets: all zero on given labels and on rows that are not chosen.

        `trusted` holds the pairs that probably agree, and `progress` rises to 1 over the rounds.
        """

    def lessons(self, given: np.ndarray, guesses: np.ndarray) -> list[np.ndarray]:
        """The weighted targets of each supervised loss term."""


@dataclass(frozen=True)
class Permanent:
    """The paper's rule: each round, the `count` most confident rows get a hard label for good.

    With `quotas`, each class gets a share of `count` in proportion to its given labels.
    """

    count: int = 200
    confidence: float = 0.4
    quotas: bool = False

    def targets(
        self,
        problem: Problem,
        probabilities: np.ndarray,
        previous: np.ndarray,
        trusted: Graph,
        progress: float,
    ) -> np.ndarray:
        sureness, predicted = probabilities.max(axis=1), probabilities.argmax(axis=1)
        eligible = (problem.labels < 0) & ~previous.any(axis=1) & (sureness >= self.confidence)
        if self.quotas:
            quotas = self.count * problem.one_hot.sum(axis=0) / len(problem.labelled)
            chosen = _most_confident(sureness, np.where(eligible, predicted, -1), quotas)
        else:
            chosen = _most_confident(sureness, np.where(eligible, 0, -1), np.array([self.count]))
        return previous + one_hot(np.where(chosen, predicted, -1), problem.classes)

    def lessons(self, given: np.ndarray, guesses: np.ndarray) -> list[np.ndarray]:
        return [given + guesses]


@dataclass(frozen=True)
class Revised:
    """Soft labels, chosen afresh in each round from predictions smoothed over the trusted pairs.

    The most confident rows of each class are taken, a share that grows from `start` to `share`. Together
    they count `weight` times as much as the given labels. `balance`, from 0 to 1, evens out the classes.
    """

    start: float = 0.35
    share: float = 0.9
    smoothing: float = 0.9
    temperature: float = 0.7
    weight: float = 3.0
    balance: float = 0.5

    def targets(
        self,
        problem: Problem,
        probabilities: np.ndarray,
        previous: np.ndarray,
        trusted: Graph,
        progress: float,
    ) -> np.ndarray:
        beliefs = np.where(problem.labels[:, None] >= 0, problem.one_hot, probabilities)
        if self.smoothing:
            walk = Sparse.of(trusted.divided(trusted.degrees + 0.2))
            beliefs = unroll(walk, self.smoothing, torch.tensor(beliefs), steps=10).numpy()
            beliefs /= beliefs.sum(axis=1, keepdims=True)
            # On a well-mixed graph every row drifts towards the largest class; this takes the drift away.
            beliefs = np.maximum(beliefs - np.quantile(beliefs, 0.1, axis=0), 1e-6)
        beliefs = beliefs ** (1 / self.temperature)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        predicted = np.where(problem.labels < 0, beliefs.argmax(axis=1), -1)
        sizes = np.bincount(predicted[predicted >= 0], minlength=problem.classes)
        quotas = sizes * (self.start + (self.share - self.start) * progress)
        return beliefs * _most_confident(beliefs.max(axis=1), predicted, quotas)[:, None]

    def lessons(self, given: np.ndarray, guesses: np.ndarray) -> list[np.ndarray]:
        # A class that outgrows its share of the given labels counts for less, or it would feed on itself.
        growth = (guesses.sum(axis=0) + 1) / (guesses.sum() + 1) / (given.sum(axis=0) / given.sum())
        return [given, guesses * self.weight / growth[guesses.argmax(axis=1), None] ** self.balance]


def _most_confident(sureness: np.ndarray, groups: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """A mask of the surest `quotas[g]` rows in each group; group -1 is never chosen."""
    chosen = np.zeros(len(groups), bool)
    for group, quota in enumerate(quotas):
        members = np.flatnonzero(groups == group)
        chosen[members[np.argsort(-sureness[members], kind="stable")[: int(np.ceil(quota))]]] = True
    return chosen
