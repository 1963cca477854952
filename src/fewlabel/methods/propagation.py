"""Propagation with fixed weights, on the given graph or else on the features' nearest neighbours."""

from dataclasses import dataclass

from fewlabel.errors import InputError
from fewlabel.graph.propagate import propagate
from fewlabel.graph.rules import Clamped, Rule, Sources, Spread
from fewlabel.methods.base import Fit, Problem
from fewlabel.methods.vote import NeighbourVote
from fewlabel.model.spaces import Euclidean


@dataclass(frozen=True)
class Propagation:
    """Classic label propagation (Zhu and Ghahramani)."""

    neighbours: int = 10

    def fit(self, problem: Problem, seed: int) -> Fit:
        return _fit(problem, Clamped(), self.neighbours)


@dataclass(frozen=True)
class Spreading:
    """Label spreading (Zhou et al.). A larger `alpha` lets labels travel farther."""

    alpha: float = 0.9
    neighbours: int = 10

    def fit(self, problem: Problem, seed: int) -> Fit:
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha must lie between 0 and 1, not {self.alpha}.")
        return _fit(problem, Spread(self.alpha), self.neighbours)


@dataclass(frozen=True)
class Poisson:
    """Poisson learning (Calder et al.), which holds up at one label a class."""

    alpha: float = Sources.alpha
    neighbours: int = 10

    def fit(self, problem: Problem, seed: int) -> Fit:
        if not 0 < self.alpha <= 1:
            raise InputError(f"alpha must be above 0 and at most 1, not {self.alpha}.")
        return _fit(problem, Sources(self.alpha), self.neighbours)


def _fit(problem: Problem, rule: Rule, neighbours: int) -> Fit:
    probabilities = propagate(problem.links(neighbours), problem.one_hot, rule, problem.device)
    predictor = NeighbourVote.fit(
        problem.evidence.clamp(probabilities), problem.features, Euclidean(), problem.device, problem.graph
    )
    return Fit(predictor.probabilities, predictor)
