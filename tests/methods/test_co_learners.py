import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import multivariate_t
from sklearn.datasets import make_circles

from fewlabel import Classifier, Graph
from fewlabel.graph.neighbours import knn_graph
from fewlabel.graph.structure import eigenmap
from fewlabel.methods.auto.co_learners import CountMeans, Gaussians
from fewlabel.methods.auto.masks import Masks


def masks_for(beliefs):
    none = np.zeros(0, int)
    return Masks(none, none, none, none, beliefs[:, :, :0], beliefs.shape[2])


def hard(*labellings):
    return torch.tensor(np.stack([np.eye(own.max() + 1, dtype=np.float32)[own].T for own in labellings]))


@given(st.integers(0, 1000), st.integers(1, 6))
def test_gaussians_give_the_densities_of_students_t(seed, width):
    rng, truth = np.random.default_rng(seed), np.arange(90) % 3
    x = (rng.normal(size=(90, width)) * (1 + truth[:, None]) + truth[:, None]).astype(np.float32)
    scores = Gaussians(x)(hard(truth), masks_for(hard(truth)))[0].numpy()
    x = (x - x.mean(axis=0)) / x.var(axis=0).mean() ** 0.5
    own = np.array([np.atleast_2d(np.cov(x[truth == code].T, bias=True)) for code in range(3)])
    shapes = 0.75 * own + 0.25 * own.mean(axis=0) + 0.02 * np.eye(width)
    logs = [multivariate_t(x[truth == code].mean(axis=0), shapes[code], 10).logpdf(x) for code in range(3)]
    assert np.ptp(scores - logs) < 0.01


def test_gaussians_bear_an_empty_class_and_constant_rows():
    beliefs = hard(np.repeat([0, 2], 10))
    assert Gaussians(np.ones((20, 3), np.float32))(beliefs, masks_for(beliefs)).isfinite().all()


def test_count_means_find_rare_words_but_do_not_echo_a_rows_own_class():
    rng, truth = np.random.default_rng(0), np.arange(600) % 2
    words = 2 * rng.integers(1000, size=(600, 12)) + truth[:, None]
    counts = sparse.csr_array((np.ones(words.size, np.float32), words.ravel(), np.arange(601) * 12))
    counts.sum_duplicates()
    random = rng.permutation(truth)
    beliefs = hard(truth, random)
    found, echoed = CountMeans(counts)(beliefs, masks_for(beliefs)).argmax(dim=1).numpy()
    assert np.mean(found == truth) > 0.98
    assert np.mean(echoed == random) == pytest.approx(0.5, abs=0.08)


def test_in_an_eigenmap_a_ring_lies_together():
    x, ring = make_circles(400, noise=0.03, factor=0.5, random_state=0)
    points = eigenmap(knn_graph(x.astype(np.float32), 10, "cpu"))
    means = np.array([points[ring == code].mean(axis=0) for code in (0, 1)])
    assert np.array_equal((points @ means.T).argmax(axis=1), ring)


@pytest.mark.parametrize("edges", [[], [(0, 1)], [(0, 1), (1, 2), (3, 4)]])
def test_an_eigenmap_of_a_tiny_graph_is_finite(edges):
    assert np.isfinite(eigenmap(Graph.from_edges(np.array(edges, int).reshape(-1, 2), 6))).all()


def test_one_label_a_class_is_trusted_only_where_the_classes_are_the_clusters():
    def confidence(clusters):
        rng, cluster = np.random.default_rng(0), np.arange(900) % clusters
        x = rng.normal(size=(clusters, 20))[cluster] + rng.normal(size=(900, 20))
        y = np.where(np.arange(900) < 3, cluster, -1)
        return Classifier(random_state=0).fit(x, y).confidence_.mean()

    assert confidence(3) > 0.85 and confidence(30) < 0.6
