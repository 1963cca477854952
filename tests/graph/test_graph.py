from unittest.mock import patch

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewlabel import Classifier, Graph, InputError
from fewlabel.graph.convert import as_graph
from fewlabel.graph.structure import shared_neighbours

edge_lists = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(0, 9)), max_size=30)


@given(edge_lists)
def test_any_edge_list_gives_the_largest_weight_of_each_pair(edges):
    expected = np.zeros((8, 8))
    for head, tail, weight in edges:
        if head != tail:
            expected[head, tail] = expected[tail, head] = max(expected[head, tail], weight)
    graph = as_graph(edges, 8)
    assert np.array_equal(graph.adjacency.toarray(), expected)
    assert np.array_equal(graph.weights, expected[tuple(graph.edges.T)])
    assert np.array_equal(graph.reweighted(2 * graph.weights).adjacency.toarray(), 2 * expected)


def networkx_graph(edges):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edges)
    return graph


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        networkx_graph,
        lambda edges: pd.DataFrame(edges),
        lambda edges: pl.DataFrame(edges, orient="row"),
        lambda edges: sparse.coo_array(([e[2] for e in edges], np.array(edges)[:, :2].T), shape=(3, 3)),
    ],
)
@pytest.mark.parametrize("method", ["auto", "propagation", "spreading", "poisson", "deeplp"])
def test_the_heavier_link_decides_in_every_form(form, method):
    for to_a, to_b, winner in ((9, 1, "a"), (1, 9, "b")):
        model = Classifier(method).fit(None, ["a", "b", None], graph=form([(2, 0, to_a), (2, 1, to_b)]))
        assert model.transduction_[2] == winner


def test_a_tensor_is_read_as_an_edge_index():
    assert as_graph(torch.tensor([[0, 1], [2, 3]]), 4).edges.tolist() == [[0, 2], [1, 3]]
    assert as_graph(np.array([[0, 1], [2, 3]]), 4).edges.tolist() == [[0, 1], [2, 3]]


def test_named_networkx_nodes_count_in_their_own_order():
    assert as_graph(nx.Graph([("x", "y"), ("z", "x")]), 3).edges.tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([(0, 1, 1), (1, 2, -1)], "Edge 1 has weight -1"),
        ([(0, 1, np.nan)], "Edge 0 has weight nan"),
        ([(0, 4)], "from 0 to 3"),
        ([("a", "b")], "row positions"),
        (np.ones((4, 4)), "SciPy sparse"),
        (nx.Graph([(4, 1), (2, 3)]), "by row position"),
        (sparse.eye_array(5), "5 x 5"),
    ],
)
def test_bad_edges_are_named(edges, message):
    with pytest.raises(InputError, match=message):
        as_graph(edges, 4)


def test_shared_neighbours_is_the_cosine_of_neighbour_sets():
    graph = Graph.from_edges(np.array([[0, 2], [0, 3], [1, 2]]), 5)
    assert shared_neighbours(graph, np.array([[0, 1], [0, 2], [0, 4]])) == pytest.approx(
        [0.5**0.5, 0, 0], abs=1e-6
    )


@given(st.integers(0, 999))
def test_the_shortcut_to_components_agrees_with_scipy(seed):
    pairs = np.random.default_rng(seed).integers(95, size=(200, 2))
    adjacency = Graph.from_edges(np.vstack([pairs, [[96, 97], [97, 98]]]), 100).adjacency
    with patch("fewlabel.graph.components.LEAST_ENTRIES", 0):
        ours, theirs = Graph(adjacency).components, connected_components(adjacency)[1]
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("cell", [(0, 1), (1, 1), (2, 0)], ids=["ready", "loop", "one way"])
def test_a_csr_matrix_is_copied_and_cleaned_like_any_other_form(cell):
    given = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]], np.float32)
    given[cell] = 2
    matrix = sparse.csr_array(given)
    graph = as_graph(matrix, 3)
    assert np.array_equal(graph.adjacency.toarray(), np.maximum(given, given.T) * (1 - np.eye(3)))
    assert not np.shares_memory(graph.adjacency.data, matrix.data)
