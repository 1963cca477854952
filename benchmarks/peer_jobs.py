"""Whole jobs by the peers. Each takes a data set and its shown labels, and returns a class for every row."""

import warnings

import graphlearning
import numpy as np
import torch
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import LabelSpreading

from benchmarks.geometric import LabelPropagation, to_torch_csr_tensor, to_undirected

warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")


def sklearn_spreading(data, shown):
    """With fewlabel's neighbours and alpha, which are more accurate here than its defaults and no slower."""
    x = data.x if isinstance(data.x, np.ndarray) else normalize(data.x)
    with warnings.catch_warnings(action="ignore"):
        return LabelSpreading("knn", n_neighbors=10, alpha=0.9, n_jobs=-1).fit(x, shown).transduction_


def graphlearning_poisson(data, shown):
    rows = np.flatnonzero(shown >= 0)
    return graphlearning.ssl.poisson(graphlearning.weightmatrix.knn(data.x, 10)).fit_predict(
        rows, shown[rows]
    )


def pyg_adjacency(edges, size):
    index = to_undirected(torch.as_tensor(edges).T, num_nodes=size)
    return to_torch_csr_tensor(index, size=size, is_coalesced=True)


def pyg_propagation(data, shown, layers=10, adjacency=None):
    """On a CSR adjacency, which is several times as quick as an edge list."""
    adjacency = pyg_adjacency(data.edges, len(shown)) if adjacency is None else adjacency
    labels = torch.as_tensor(shown)
    return LabelPropagation(layers, 0.9)(labels.clamp_min(0), adjacency, labels >= 0).argmax(dim=1).numpy()


PEERS = {
    "scikit-learn": sklearn_spreading,
    "GraphLearning": graphlearning_poisson,
    "PyG": pyg_propagation,
}
