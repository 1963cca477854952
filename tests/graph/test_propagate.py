import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fewlabel import Graph
from fewlabel.graph.diffusion import solve
from fewlabel.graph.propagate import propagate
from fewlabel.graph.rules import Clamped, Sources, Spread
from fewlabel.graph.sparse import Sparse

SIZE, LABELLED = 30, 5
LABELS = np.vstack([np.eye(3)[[0, 1, 2, 0, 0]], np.zeros((SIZE - LABELLED, 3))])
RULES = [Clamped(), Spread(), Sources()]


def path(size):
    return np.column_stack([np.arange(size - 1), np.arange(1, size)])


def connected_graph(seed):
    rng = np.random.default_rng(seed)
    pairs = np.vstack([path(SIZE), rng.integers(SIZE, size=(40, 2))])
    graph = Graph.from_edges(pairs, SIZE, rng.uniform(0.2, 2, len(pairs)))
    return graph, graph.adjacency.toarray().astype(float)


@given(st.integers(0, 999))
def test_clamped_propagation_is_the_harmonic_solution(seed):
    graph, w = connected_graph(seed)
    laplacian = np.diag(w.sum(axis=1)) - w
    free = np.linalg.solve(laplacian[LABELLED:, LABELLED:], w[LABELLED:, :LABELLED] @ LABELS[:LABELLED])
    assert np.allclose(propagate(graph, LABELS, Clamped()), np.vstack([LABELS[:LABELLED], free]), atol=1e-4)


@given(st.integers(0, 999), st.floats(0.5, 0.99))
def test_spreading_equals_its_closed_form(seed, alpha):
    graph, w = connected_graph(seed)
    scale = w.sum(axis=1) ** -0.5
    scores = np.linalg.solve(np.eye(SIZE) - alpha * scale[:, None] * w * scale, LABELS)
    assert np.allclose(
        propagate(graph, LABELS, Spread(alpha)), scores / scores.sum(axis=1, keepdims=True), atol=2e-3
    )


@given(st.integers(0, 999), st.sampled_from([1, 0.995, 0.9]))
def test_poisson_learning_equals_its_closed_form(seed, alpha):
    graph, w = connected_graph(seed)
    degrees, sources = w.sum(axis=1), LABELS.copy()
    sources[:LABELLED] -= LABELS[:LABELLED].mean(axis=0)
    exact = np.linalg.pinv(np.diag(degrees) - alpha * w, rtol=1e-9) @ sources
    exact -= degrees @ exact / degrees.sum()

    labels, components = torch.tensor(LABELS).float()[:, None], torch.zeros(SIZE, dtype=torch.int64)
    keep, source = Sources(alpha).system(labels, torch.tensor(graph.degrees), components)
    scores = solve(Sparse.of(graph.normalised()), keep, source[:, 0]).numpy()
    assert np.allclose(scores / degrees[:, None] ** 0.5, exact, atol=2e-5)
    chosen = propagate(graph, LABELS, Sources(alpha)).argmax(axis=1)
    assert np.allclose(exact[np.arange(SIZE), chosen], exact.max(axis=1), atol=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_each_component_is_labelled_by_its_own_labels(rule):
    graph = Graph.from_edges(np.array([[0, 1], [1, 2], [2, 3], [4, 5], [6, 7]]), 10)
    labels = np.zeros((10, 3))
    labels[[0, 3, 4, 9], [1, 2, 2, 0]] = 1
    probabilities = propagate(graph, labels, rule)
    assert probabilities[[0, 1, 2, 3, 4, 5, 9]].argmax(axis=1).tolist() == [1, 1, 2, 2, 2, 2, 0]
    assert not probabilities[[6, 7, 8]].any()
    assert np.allclose(probabilities[:6, 0], 0, atol=1e-6)


@pytest.mark.parametrize("rule", RULES)
def test_labels_reach_the_end_of_a_long_chain(rule):
    labels = np.zeros((400, 2))
    labels[[0, 1], [0, 1]] = 1
    assert (propagate(Graph.from_edges(path(400), 400), labels, rule)[2:].argmax(axis=1) == 1).all()


def test_a_label_in_a_barely_attached_cluster_does_not_sway_poisson_learning():
    weights = np.append(np.ones(SIZE), 1e-5)
    graph = Graph.from_edges(np.vstack([path(SIZE), [[SIZE, SIZE + 1], [SIZE, 0]]]), SIZE + 2, weights)
    labels = np.zeros((SIZE + 2, 2))
    labels[[0, SIZE - 1, SIZE + 1], [0, 1, 0]] = 1
    assert propagate(graph, labels, Sources())[[5, SIZE - 6]].argmax(axis=1).tolist() == [0, 1]
