"""Connected components."""

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewlabel.graph.sparse import Sparse

LEAST_ENTRIES, HOPS = 1_000_000, 6


def components(adjacency: sparse.csr_array) -> np.ndarray:
    """A number from 0 for each node of a symmetric matrix."""
    if adjacency.nnz < LEAST_ENTRIES or (core := _core(adjacency)).mean() < 0.9:
        # On a symmetric matrix strong components are the ordinary ones, and SciPy skips a transpose.
        return connected_components(adjacency, connection="strong")[1]
    # The core becomes node 0 of a far smaller graph.
    rest, nodes = adjacency[~core], np.cumsum(~core) * ~core
    small = sparse.csr_array(
        (rest.data, nodes[rest.indices], np.append(0, rest.indptr)), (rest.shape[0] + 1,) * 2
    )
    return connected_components(small, directed=False)[1][nodes]


def _core(adjacency: sparse.csr_array) -> np.ndarray:
    """The nodes a few hops from the largest hub. In most networks that is nearly all, and products find
    them several times as fast as a search."""
    links, core = Sparse.of(adjacency), torch.zeros(adjacency.shape[0], 1)
    core[np.diff(adjacency.indptr).argmax()] = 1
    for _ in range(HOPS):
        core[links @ core != 0] = 1
        if core.mean() > 0.99:
            break
    return core[:, 0].numpy() > 0
