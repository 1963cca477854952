import numpy as np
import pytest
import torch
from scipy import sparse
from torch_geometric.nn import GATConv, GCNConv

from fewlabel import Graph
from fewlabel.nn import GAT, GCN, MLP
from fewlabel.nn.batching import Batcher
from fewlabel.nn.layers import Attention, Convolution, Dropout, ResponseNorm
from fewlabel.nn.learner import Learner

RNG = np.random.default_rng(0)
GRAPH = Graph.from_edges(RNG.integers(40, size=(50, 2)), 40)
X = (RNG.random((40, 6)) * (RNG.random((40, 6)) < 0.5)).astype(np.float32)
EDGE_INDEX = torch.tensor(np.array(GRAPH.adjacency.nonzero()), dtype=torch.int64)
LINKS = Batcher(X, GRAPH, 1, "cpu").whole.links[0]


def test_the_convolution_equals_pytorch_geometrics():
    ours, theirs = Convolution(6, 4), GCNConv(6, 4, bias=False)
    theirs.lin.weight.data = ours.linear.weight.data.T
    assert torch.allclose(ours(torch.tensor(X), LINKS), theirs(torch.tensor(X), EDGE_INDEX), atol=1e-5)


def test_attention_equals_pytorch_geometrics():
    ours, theirs = Attention(6, 4, heads=3, dropout=0), GATConv(6, 4, heads=3)
    theirs.lin.weight.data = ours.linear.weight.data.T
    theirs.att_dst.data, theirs.att_src.data = ours.attend.data[None].unbind(dim=3)
    assert torch.allclose(ours(torch.tensor(X), LINKS), theirs(torch.tensor(X), EDGE_INDEX), atol=1e-5)


def test_response_norm_equals_pytorchs():
    images = 30 * torch.randn(2, 16, 3, 3)
    assert torch.allclose(ResponseNorm(16)(images), torch.nn.LocalResponseNorm(9, 0.001)(images), atol=1e-3)


def test_dropout_keeps_the_mean_and_changes_its_mask():
    dropout, ones = Dropout(0.75), torch.ones(200, 100)
    first, second = dropout(ones), dropout(ones)
    assert set(first.unique().tolist()) == {0, 4}
    assert first.mean() == pytest.approx(1, abs=0.06)
    assert (first * second).mean() == pytest.approx(1, abs=0.15)
    assert dropout.eval()(ones) is ones


@pytest.mark.parametrize("backbone", [MLP((8, 8, 8)), GCN(8), GAT(2, 4)])
def test_a_batch_of_rows_gets_the_logits_of_the_whole_pass(backbone):
    dense = Learner(backbone, Batcher(X, GRAPH, backbone.hops, "cpu"), 3)
    thin = Learner(backbone, Batcher(sparse.csr_array(X), GRAPH, backbone.hops, "cpu"), 3, dense.weights())
    rows = torch.tensor([7, 3, 7, 39])
    for learner in (dense, thin):
        assert torch.allclose(learner.outputs(rows), dense.outputs()[rows], atol=1e-5)
