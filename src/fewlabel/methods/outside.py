"""Nodes that have links but no row, as films do between users. A method sees them as unlabelled rows."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fewlabel.data.features import Block, Features, flatten, stack_rows, zero_rows
from fewlabel.graph import Graph
from fewlabel.methods.averaging import averaged
from fewlabel.methods.base import EdgeScores, Fit, Method, Problem


def fit_rows(method: Method, problem: Problem, seed: int) -> Fit:
    """Only the predictor keeps the outside nodes, so that new rows can link to them."""
    whole = with_outside_nodes(problem)
    fit = method.fit(whole, seed)
    if not problem.outside_nodes:
        return fit
    # Features are only guessed at one end of such links, so Auto cannot tell from them how far to trust the
    # links. It gets a second try without features, and the held-out labels weigh the two.
    if fit.held_out is not None and whole.features is not None:
        fit = averaged(whole, fit, method.fit(replace(whole, features=None), seed))
    edges = fit.edges
    if edges is not None:
        inside = edges.pairs.max(axis=1) < problem.size
        edges = EdgeScores(edges.pairs[inside], edges.scores[inside]) if inside.any() else None
    return replace(fit, probabilities=fit.probabilities[: problem.size], edges=edges)


def with_outside_nodes(problem: Problem) -> Problem:
    features, graph, validation = problem.features, problem.graph, problem.validation
    if graph is None or not problem.outside_nodes:
        return problem
    unlabelled = np.full(problem.outside_nodes, -1)
    return replace(
        problem,
        features=None if features is None else problem.once("outside", lambda: padded(features, graph, 0)),
        labels=np.concatenate([problem.labels, unlabelled]),
        validation=None if validation is None else np.concatenate([validation, unlabelled]),
    )


def padded(features: Features, graph: Graph, start: int) -> Features:
    """The features, which are those of the nodes from `start`, and more rows for all nodes after them."""
    end = start + len(features)
    if end == graph.size:
        return features
    links = graph.adjacency[end:, start:end]
    means = sparse.csr_array(links / np.maximum(links.sum(axis=1), 1e-30)[:, None], dtype=np.float32)
    return replace(features, blocks=tuple(_padded_block(block, means) for block in features.blocks))


def _padded_block(block: Block, means: sparse.csr_array) -> Block:
    """Each node gets the mean of its rows. Sparse columns stay blank, as a hub's mean would fill them."""
    values = block.values
    if isinstance(values, np.ndarray):
        added = (means @ flatten(values)).reshape(-1, *values.shape[1:])
    else:
        added = sparse.csr_array((means.shape[0], values.shape[1]), dtype=values.dtype)
    missing = None if block.missing is None else np.concatenate([block.missing, zero_rows(flatten(added))])
    return replace(block, values=stack_rows(values, added), missing=missing)
