import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from fewlabel.data.points import unit_rows
from fewlabel.graph import neighbours
from fewlabel.graph.neighbours import knn_graph, nearest, nearest_others
from fewlabel.graph.postings import postings

POINTS = make_blobs(1003, 12, centers=20, random_state=0)[0].astype(np.float32)


def true_neighbours(k):
    return np.argsort(cdist(POINTS, POINTS), axis=1)[:, 1 : k + 1]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, lambda x: x.astype(float) + 1e6])
def test_exact_search_finds_the_true_neighbours(form):
    found = nearest_others(form(POINTS), 5)
    expected = np.take_along_axis(cdist(POINTS, POINTS, "sqeuclidean"), true_neighbours(5), axis=1)
    assert np.allclose(found.distances, expected, atol=1e-2)
    assert np.mean(found.positions == true_neighbours(5)) > 0.995


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_index_finds_nearly_all_of_them(form, monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_PAIRS", 0)
    monkeypatch.setattr(neighbours, "FEW_ROWS", 0)
    found = nearest_others(form(POINTS), 5).positions
    assert np.mean([np.isin(own, true) for own, true in zip(found, true_neighbours(5), strict=True)]) > 0.97


def test_weights_are_symmetric_and_locally_scaled():
    graph = knn_graph(np.array([[0], [1], [3], [1000], [1100], [1300]], np.float32), 2).adjacency.toarray()
    assert np.array_equal(graph, graph.T)
    assert graph[0, 1] == pytest.approx((np.exp(-4 / 9) + np.exp(-4 / 4)) / 2, rel=0.1)
    assert graph[3, 4] == pytest.approx((np.exp(-4 / 9) + np.exp(-4 / 4)) / 2, rel=1e-3)


def test_identical_rows_all_get_finite_edges():
    graph = knn_graph(np.ones((50, 3), np.float32), 4)
    assert np.isfinite(graph.adjacency.data).all() and (graph.degrees > 0).all()
    assert not graph.adjacency.diagonal().any()


def test_an_empty_sparse_row_is_nobodys_neighbour():
    points = sparse.csr_array(np.array([[0, 0], [1, 0], [0, 1], [1, 0.1]], np.float32))
    assert 0 not in nearest(points, points, 2).positions
    assert knn_graph(points, 2).degrees[0] == 0


def test_the_index_finds_sparse_rows_that_share_only_rare_columns(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_PAIRS", 0)
    rows = sparse.random_array((1500, 20_000), density=0.001, rng=0, dtype=np.float32, format="csr")
    found = nearest_others(unit_rows(sparse.vstack([rows, rows.multiply(rows > 0.3)], format="csr")), 3)
    assert np.array_equal(found.positions[:, 0], np.roll(np.arange(3000), 1500))
    assert all(len(set(own)) == 3 for own in found.positions)


def test_new_rows_and_crowds_of_copies_go_through_the_index(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_PAIRS", 0)
    monkeypatch.setattr(neighbours, "FEW_ROWS", 0)
    points = np.vstack([POINTS, np.tile(POINTS[:1], (3000, 1))])
    found = nearest(POINTS + 1e-3, points, 4)
    assert np.allclose(points[found.positions[:, 0]], POINTS) and found.positions.min() >= 0


def test_crowded_columns_all_list_the_same_rows():
    lists = postings(sparse.csr_array(np.column_stack([np.ones((500, 2)), np.arange(500) < 7]))).toarray()
    assert lists.sum(axis=1).tolist() == [100, 100, 7] and np.array_equal(lists[0], lists[1])
