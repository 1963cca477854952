"""What the shape of a graph says about a pair of nodes."""

import numpy as np
import torch
from scipy import sparse

from fewlabel.data.features import Matrix
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.graph import Graph
from fewlabel.graph.neighbours import pair_distances
from fewlabel.graph.points import unit_rows
from fewlabel.graph.sparse import Sparse


def shared_neighbours(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """The cosine similarity of the two nodes' neighbour sets."""
    linked = graph.adjacency
    members = sparse.csr_array((np.ones_like(linked.data), linked.indices, linked.indptr), linked.shape)
    return np.maximum(cosines(members, pairs), 0)


def smooth(
    graph: Graph, values: np.ndarray, keep: float, steps: int, loop: float | None = None
) -> np.ndarray:
    """Each row of `values` mixed with those around it: personalised PageRank that restarts with 1 - `keep`.

    A row's link to itself weighs `loop`, or by default as much as an average edge.
    """
    matrix = Sparse.of(graph.normalised(loop or graph.mean_weight))
    return unroll(matrix, keep, torch.as_tensor((1 - keep) * values), steps).numpy()


def cosines(points: Matrix, pairs: np.ndarray) -> np.ndarray:
    """The cosine similarity of each pair of rows; 0 where either is all zero."""
    units = unit_rows(points)
    lengths = np.asarray((units * units).sum(axis=1))[pairs].sum(axis=1)
    return (lengths - pair_distances(units, units, pairs)) / 2
