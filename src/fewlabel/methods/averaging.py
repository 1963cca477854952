"""Bayesian model averaging of a fit on features and links with one on the links alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from fewlabel.data.features import Features, zero_rows
from fewlabel.graph import Graph
from fewlabel.methods.base import Deferred, EdgeScores, Fit, Predictor, Problem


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
        return _mixed(both, alone, self.weight * ~zero_rows(alone))


def averaged(problem: Problem, both: Fit, alone: Fit) -> Fit:
    """Each fit counts by how likely it made the labels that were hidden from it."""
    graph, labelled = problem.graph, problem.labelled
    assert graph is not None and both.held_out is not None and alone.held_out is not None
    codes, reached = problem.labels[labelled], graph.reaches(labelled) & (graph.degrees > 0)
    scored = np.flatnonzero((np.bincount(codes)[codes] > 1) & reached[labelled])
    first, second = (
        np.log(own[scored, codes[scored]] + 1e-3).sum() for own in (both.held_out, alone.held_out)
    )
    weight = float(expit(second - first))
    probabilities = _mixed(both.probabilities, alone.probabilities, weight * reached)
    return replace(
        alone if weight > 0.5 else both,
        probabilities=probabilities,
        held_out=_mixed(both.held_out, alone.held_out, weight * reached[labelled]),
        edges=EdgeScores(graph.edges, graph.agreement(probabilities)),
        column_weights=both.column_weights,
        predictor=Deferred(lambda: Averaged(_built(both), _built(alone), weight)),
    )


def _built(fit: Fit) -> Predictor:
    return fit.with_built_predictor().predictor


def _mixed(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (first + weights[:, None] * (second - first)).astype(first.dtype)
