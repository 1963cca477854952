"""What the shape of a graph says about a pair of nodes."""

import numpy as np
import torch
from scipy import sparse

from fewlabel.graph.diffusion import unroll
from fewlabel.graph.graph import Graph
from fewlabel.graph.neighbours import pair_distances
from fewlabel.graph.points import unit_rows
from fewlabel.graph.sparse import Sparse


def shared_neighbours(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """The cosine similarity of the two nodes' neighbour sets."""
    linked = graph.adjacency
    members = sparse.csr_array((np.ones_like(linked.data), linked.indices, linked.indptr), linked.shape)
    rows = unit_rows(members)
    lengths = (graph.degrees > 0)[pairs].sum(axis=1)
    return np.maximum(lengths - pair_distances(rows, rows, pairs), 0).astype(np.float32) / 2


def smooth(graph: Graph, values: np.ndarray, keep: float, steps: int) -> np.ndarray:
    """Each row of `values` mixed with those around it: personalised PageRank that restarts with 1 - `keep`."""
    matrix = Sparse.of(graph.normalised(self_loops=True))
    return unroll(matrix, keep, torch.as_tensor((1 - keep) * values), steps).numpy()
