"""Nodes that have links but no row, as films do between users. A method sees them as unlabelled rows."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from fewlabel.methods.base import EdgeScores, Fit, Method, Problem
from fewlabel.model.heads import Averaged, Deferred, Predictor, blended, built
from fewlabel.runtime.devices import one_blas_thread


@one_blas_thread()
def fit_rows(method: Method, problem: Problem, seed: int) -> Fit:
    """Only the predictor keeps the outside nodes, so that new rows can link to them."""
    whole = problem.all_nodes
    fit = method.fit(whole, seed)
    if whole is problem:
        return fit
    # Features are only guessed at one end of such links, so Auto cannot tell from them how far to trust the
    # links. It gets a second try without features, and the held-out labels weigh the two.
    if fit.held_out is not None and whole.features is not None:
        alone = Problem(
            whole.dataset.links_alone, replace(whole.evidence, closed=whole.evidence.other is None)
        )
        fit = _averaged(whole, fit, method.fit(alone, seed))
    edges = fit.edges
    if edges is not None:
        inside = edges.pairs.max(axis=1) < problem.size
        edges = EdgeScores(edges.pairs[inside], edges.scores[inside]) if inside.any() else None
    novelty = fit.novelty and replace(fit.novelty, rows=fit.novelty.rows[: problem.size])
    return replace(fit, probabilities=fit.probabilities[: problem.size], edges=edges, novelty=novelty)


def _averaged(problem: Problem, both: Fit, alone: Fit) -> Fit:
    """Bayesian model averaging: each fit counts by how likely it made the labels that were hidden from it."""
    graph, labelled = problem.graph, problem.labelled
    assert graph is not None and both.held_out is not None and alone.held_out is not None
    codes, reached = problem.evidence.codes, graph.reaches(labelled) & (graph.degrees > 0)
    scored = np.flatnonzero(problem.scored & reached[labelled])
    first, second = (
        np.log(own[scored, codes[scored]] + 1e-3).sum() for own in (both.held_out, alone.held_out)
    )
    weight = float(expit(second - first))
    probabilities = blended(both.probabilities, alone.probabilities, weight * reached)
    return replace(
        alone if weight > 0.5 else both,
        probabilities=probabilities,
        held_out=blended(both.held_out, alone.held_out, weight * reached[labelled]),
        edges=EdgeScores(graph.edges, graph.agreement(probabilities)),
        column_weights=both.column_weights,
        novelty=both.novelty,
        detectors=both.detectors,
        predictor=Deferred(partial(_averaged_head, both.predictor, alone.predictor, weight)),
    )


def _averaged_head(both: Predictor, alone: Predictor, weight: float) -> Averaged:
    return Averaged(built(both), built(alone), weight)
