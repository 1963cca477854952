"""The edges that DeepLP weighs, with their starting weights and what is known about each."""

from dataclasses import dataclass

import numpy as np

from fewlabel.data.features import Matrix
from fewlabel.data.points import unit_rows
from fewlabel.errors import InputError
from fewlabel.graph import Graph
from fewlabel.graph.exact import pair_distances
from fewlabel.graph.neighbours import knn_graph, nearest_others
from fewlabel.graph.reduce import principal_axes, project
from fewlabel.graph.structure import shared_neighbours, smooth

FULL_LIMIT = 3000


@dataclass(frozen=True, eq=False)
class Edges:
    """`scales` turn each edge's squared distance into the exponent of a Gaussian kernel.

    The first column of `facts` is that exponent, so its coefficient is the paper's scalar divisor.
    """

    graph: Graph
    scales: np.ndarray
    facts: np.ndarray

    def among(self, rows: np.ndarray) -> Edges:
        """The edges between these rows, which are in order, with their facts from the whole graph."""
        inside = np.zeros(self.graph.size, bool)
        inside[rows] = True
        kept = inside[self.graph.edges[:, 0]] & inside[self.graph.edges[:, 1]]
        return Edges(Graph(self.graph.adjacency[rows][:, rows]), self.scales[kept], self.facts[kept])


def full_edges(points: Matrix) -> Edges:
    """All pairs, with RBF weights. The kernel's width is half the spread of the squared distances."""
    from sklearn.metrics import euclidean_distances

    check_full_size(points.shape[0])
    pairs = np.column_stack(np.triu_indices(points.shape[0], 1))
    table = euclidean_distances(points, squared=True)
    distances, usual_nearest = table[pairs[:, 0], pairs[:, 1]], np.median(np.partition(table, 1)[:, 1])
    scale = distances.std() / 2 or 1.0
    # Near copies would outweigh all else by many powers of ten, and cut themselves off.
    exponents = np.clip((distances - usual_nearest) / scale, 0, 60)
    graph = Graph.from_edges(pairs, points.shape[0], np.exp(-exponents))
    return Edges(graph, np.full(len(pairs), scale, np.float32), _centred(exponents))


def check_full_size(rows: int) -> None:
    if rows > FULL_LIMIT:
        raise InputError(
            f"A fully connected graph takes at most {FULL_LIMIT:,} rows, not {rows:,}; use edges='knn'."
        )


def knn_edges(points: Matrix, neighbours: int, device: str) -> Edges:
    found = nearest_others(points, neighbours, device)
    graph = found.graph()
    scales = found.distances[:, -1][graph.edges].mean(axis=1) / 4
    scales[scales == 0] = 1
    return Edges(graph, scales, _centred(pair_distances(points, points, graph.edges) / scales))


def given_edges(graph: Graph, points: Matrix | None) -> Edges:
    if points is None:
        return Edges(
            graph, np.ones(graph.edge_count, np.float32), np.zeros((graph.edge_count, 1), np.float32)
        )
    distances = pair_distances(points, points, graph.edges)
    scales = np.full(len(distances), distances.std() or 1, np.float32)
    return Edges(graph, scales, _centred(distances / scales))


def union_edges(given: Graph, points: Matrix, smoothed: np.ndarray, neighbours: int, device: str) -> Edges:
    """The given edges, and the nearest neighbours in the features and in their smoothed form.

    The average edge of each kind weighs 1.
    """
    graphs = [given, *(knn_graph(space, neighbours, device) for space in (points, smoothed))]
    return given_edges(Graph(sum(graph.levelled().adjacency for graph in graphs)), points)


def with_structure(edges: Edges, given: Graph | None, smoothed: np.ndarray | None) -> Edges:
    """Adds whether each edge was given, its weight, its ends' degrees and shared neighbours, and how far
    apart its ends lie in the smoothed features."""
    graph, pairs = edges.graph, edges.graph.edges
    given = given or graph
    was_given = np.ones(len(pairs), bool) if given is graph else given.adjacency[pairs[:, 0], pairs[:, 1]] > 0
    facts = [np.log(graph.weights), np.log1p(np.diff(given.adjacency.indptr))[pairs].sum(axis=1)]
    facts.append(np.sqrt(shared_neighbours(graph, pairs)))
    facts.append(facts[-1] if given is graph else np.sqrt(shared_neighbours(given, pairs)))
    if smoothed is not None:
        facts.append(np.sqrt(pair_distances(smoothed, smoothed, pairs)))
    table = np.stack(facts, axis=1, dtype=np.float32)
    table -= [fact.mean() for fact in facts]
    table /= [max(fact.std(), 1e-3) for fact in facts]
    columns = [edges.facts, 2 * (was_given - was_given.mean()), table / 2]
    return Edges(
        graph, edges.scales, np.hstack([own.reshape(len(pairs), -1) for own in columns], dtype=np.float32)
    )


def smoothed_points(graph: Graph, points: Matrix) -> np.ndarray:
    reduced = project(points, principal_axes(points[:: points.shape[0] // 50_000 + 1], 64))
    return unit_rows(smooth(graph, reduced - reduced.mean(axis=0), keep=0.8, steps=6))


def _centred(exponents: np.ndarray) -> np.ndarray:
    return (exponents - exponents.mean()).astype(np.float32)[:, None]
