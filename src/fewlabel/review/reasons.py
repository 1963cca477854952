"""Why a row got its label: the rows around it that count most."""

import numpy as np
import torch

from fewlabel.graph import Graph
from fewlabel.graph.diffusion import solve
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.sparse import Sparse


def closest_labels(
    graph: Graph, points: np.ndarray, labelled: np.ndarray, row: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The labelled rows where a random walk from `row` spends most time, and each one's share of that time.

    Where the walk meets none, the nearest labelled rows stand in.
    """
    others = labelled[labelled != row]
    start = torch.zeros(graph.size, 1)
    start[row] = 1
    visits = solve(Sparse.of(graph.normalised()), 0.95, start, 1e-4)[:, 0].numpy()
    weights = np.maximum(visits[others], 0) * np.sqrt(graph.degrees[others])
    if not weights.any():
        weights = nearest(points[[row]], points[others], count).matrix(len(others)).toarray()[0]
    return _heaviest(others, weights, count)


def closest_neighbours(graph: Graph, row: int, count: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes past the first `rows` have no row, so they pass their weight on to their own neighbours."""
    links = graph.adjacency[[row]].toarray()[0]
    outside = rows + np.flatnonzero(links[rows:])
    weights = (links + links[outside] / graph.degrees[outside] @ graph.adjacency[outside])[:rows]
    weights[row] = 0
    near = np.flatnonzero(weights)
    return _heaviest(near, weights[near], count)


def _heaviest(rows: np.ndarray, weights: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-weights, kind="stable")[: min(count, np.count_nonzero(weights))]
    return rows[order], weights[order] / (weights.sum() or 1)
