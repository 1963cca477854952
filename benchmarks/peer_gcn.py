"""PyTorch Geometric's two-layer GCN, at the fastest of its settings."""

import warnings
from functools import cache
from itertools import product

import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy, dropout

from benchmarks.datasets import load
from benchmarks.geometric import GCNConv, gcn_norm, to_torch_csr_tensor, to_undirected
from benchmarks.harness import best_seconds

HIDDEN = 64
warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")


def training_step(name, sparse_features, csr_adjacency):
    """One step on the default device, with the adjacency normalised beforehand and fused Adam."""
    data = load(name)
    x, train = sparse.csr_array(data.x, dtype=np.float32), torch.tensor(data.split["train"])
    index, weights = gcn_norm(to_undirected(torch.tensor(data.edges).T), num_nodes=len(data.y))
    links = (to_torch_csr_tensor(index, weights, len(data.y)),) if csr_adjacency else (index, weights)
    layers = torch.nn.ModuleList(
        GCNConv(*sizes, normalize=False) for sizes in ((x.shape[1], HIDDEN), (HIDDEN, int(data.y.max()) + 1))
    )
    adam = torch.optim.Adam(layers.parameters(), 0.01, weight_decay=5e-4, fused=True)
    offsets, columns, values, dense = map(torch.tensor, (x.indptr, x.indices, x.data, x.toarray()))
    labels = torch.tensor(data.y)[train]

    def step():
        adam.zero_grad()
        features = (
            torch.sparse_csr_tensor(offsets, columns, dropout(values), x.shape, device=values.device)
            if sparse_features
            else dropout(dense)
        )
        logits = layers[1](dropout(layers[0](features, *links).relu()), *links)
        (loss := cross_entropy(logits[train], labels)).backward()
        adam.step()
        return loss.detach()

    return step


@cache
def fastest_step(name, device):
    with torch.device(device):
        steps = [training_step(name, *settings) for settings in product((True, False), repeat=2)]
    return min(steps, key=lambda step: best_seconds(lambda: step().item()))


def seconds_for(name, epochs=200, device="cpu"):
    """Reading the last loss waits for a GPU to finish."""
    step = fastest_step(name, device)
    return best_seconds(lambda: [step() for _ in range(epochs)][-1].item(), repeats=1 if epochs > 100 else 3)
