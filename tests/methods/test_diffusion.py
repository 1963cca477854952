import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from fewlabel import Graph
from fewlabel.evidence.evidence import Evidence
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.incremental import Deflation, IncrementalDiffusion
from fewlabel.methods.auto.learners import standardised
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.base import Problem
from fewlabel.methods.linear import MOST_FOR_DUAL, least_squares
from fewlabel.views.dataset import Dataset


def masks_of(labels, size):
    codes = np.full(size, -1)
    codes[list(labels)] = np.unique(list(labels.values()), return_inverse=True)[1]
    return Masks.of(
        Problem(
            Dataset(None, Graph.from_edges(np.empty((0, 2)), size), size), Evidence(codes, codes.max() + 1)
        ),
        0,
        np.random.default_rng(0),
    )


def test_it_equals_poisson_learning_with_balanced_sources(planted):
    graph, masks = planted().problem.graph, masks_of({0: 0, 3: 0, 6: 0, 1: 1, 2: 2}, 240)
    source = np.zeros((240, 3))
    source[[0, 3, 6, 1, 2], [0, 0, 0, 1, 2]] = 1 / 3, 1 / 3, 1 / 3, 1, 1
    system = np.diag(graph.degrees) - 0.95 * graph.adjacency.toarray()
    exact = np.linalg.solve(system, source - source.mean(axis=1, keepdims=True))
    assert np.allclose(
        Diffusion(graph, 0.95, "cpu")(masks), standardised(torch.tensor(exact.T[None])), atol=0.02
    )


def test_label_by_label_it_keeps_up_with_a_fresh_solve(planted):
    edges = planted().edges
    graph = Graph.from_edges(np.vstack([edges, [(240, 241), (241, 242)]]), 244)
    diffusion, labels = Diffusion(graph, 0.99, "cpu"), {0: "b", 1: "c"}
    incremental = IncrementalDiffusion(Deflation(graph), 0.99)
    for change in {}, {3: "b"}, {2: "a"}, {240: "c"}, {3: "a"}, {243: "d"}, {0: None}, {1: "e", 242: "a"}:
        labels = {row: label for row, label in (labels | change).items() if label}
        masks = masks_of(labels, 244)
        assert (incremental(masks) - diffusion(masks)).abs().mean() < 0.1


@pytest.mark.parametrize("rows", [MOST_FOR_DUAL, MOST_FOR_DUAL + 1])
def test_both_solvers_give_weighted_ridge_regression(rows):
    rng = np.random.default_rng(0)
    x, y, weights = (rng.random((rows, width), np.float32) for width in (6, 2, 1))
    slopes, intercepts = least_squares(x, torch.tensor(y[:, None]), torch.tensor(weights), 2.0)
    expected = Ridge(2 * x.var(axis=0).sum()).fit(x, y, weights[:, 0] / weights.mean())
    assert np.allclose(slopes.T, expected.coef_, atol=2e-3) and np.allclose(
        intercepts, expected.intercept_, atol=2e-3
    )
