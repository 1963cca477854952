"""How GAM turns confident predictions into labels for its next round."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from fewlabel.graph import Graph
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.sparse import Sparse
from fewlabel.methods.base import Problem, one_hot


class SelfLabeller(Protocol):
    def targets(
        self, problem: Problem, probabilities: np.ndarray, previous: np.ndarray, trusted: Graph, progress: float
    ) -> np.ndarray:
        """Rows x classes training targets: all zero on given labels and on rows that are not chosen.

        `trusted` holds the pairs weighted by agreement, and `progress` rises to 1 over the rounds.
        """


@dataclass(frozen=True)
class Permanent:
    """The paper's rule: each round, the `count` most confident rows get a hard label for good.

    With `quotas`, each class gets a share of `count` in proportion to its given labels.
    """

    count: int = 200
    confidence: float = 0.4
    quotas: bool = False

    def targets(
        self, problem: Problem, probabilities: np.ndarray, previous: np.ndarray, trusted: Graph, progress: float
    ) -> np.ndarray:
        sureness, predicted = probabilities.max(axis=1), probabilities.argmax(axis=1)
        eligible = (problem.labels < 0) & ~previous.any(axis=1) & (sureness >= self.confidence)
        if self.quotas:
            quotas = self.count * problem.one_hot.sum(axis=0) / len(problem.labelled)
            chosen = _most_confident(sureness, np.where(eligible, predicted, -1), quotas)
        else:
            chosen = _most_confident(sureness, np.where(eligible, 0, -1), np.array([self.count]))
        return previous + one_hot(np.where(chosen, predicted, -1), problem.classes)


@dataclass(frozen=True)
class Revised:
    """Soft labels, chosen afresh in each round from predictions smoothed over the trusted pairs.

    The most confident rows of each class are taken, a share that grows to `share`.
    """

    share: float = 0.8
    smoothing: float = 0.8
    temperature: float = 0.5
    balance: float = 0.5
    weigh: float = 0.0
    loop: float = 1.0
    start: float = 0.0

    def targets(
        self, problem: Problem, probabilities: np.ndarray, previous: np.ndarray, trusted: Graph, progress: float
    ) -> np.ndarray:
        beliefs = np.where(problem.labels[:, None] >= 0, problem.one_hot, probabilities)
        walk = Sparse.of(trusted.divided(trusted.degrees + self.loop))
        beliefs = unroll(walk, self.smoothing, torch.tensor(beliefs), steps=10).numpy()
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        shares = problem.one_hot.mean(axis=0) / problem.one_hot.mean(axis=0).sum()
        beliefs = beliefs ** (1 / self.temperature)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
        base = beliefs
        tilt = np.ones(problem.classes)
        for _ in range(20 if self.balance else 0):
            tilt = (tilt * shares / beliefs.mean(axis=0)) ** self.balance
            beliefs = base * tilt
            beliefs /= beliefs.sum(axis=1, keepdims=True)
        predicted = np.where(problem.labels < 0, beliefs.argmax(axis=1), -1)
        sizes = np.bincount(predicted[predicted >= 0], minlength=problem.classes)
        chosen = _most_confident(beliefs.max(axis=1), predicted, sizes * (self.start + (self.share - self.start) * progress))
        w = (shares * sizes.sum() / np.maximum(sizes, 1)) ** self.weigh
        return (beliefs * (chosen * w[predicted])[:, None]).astype(np.float32)


def _most_confident(sureness: np.ndarray, groups: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """A mask of the surest `quotas[g]` rows in each group; group -1 is never chosen."""
    chosen = np.zeros(len(groups), bool)
    for group, quota in enumerate(quotas):
        members = np.flatnonzero(groups == group)
        chosen[members[np.argsort(-sureness[members], kind="stable")[: int(np.ceil(quota))]]] = True
    return chosen
