"""Nearest neighbours by Euclidean distance, and the graph that joins them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.data.features import Matrix
from fewlabel.graph.cells import Cells
from fewlabel.graph.exact import closest, middle, moved, pair_distances, squared_norms
from fewlabel.graph.graph import Graph
from fewlabel.graph.reduce import principal_axes, project
from fewlabel.graph.sparse import index_type
from fewlabel.running.tasks import run_each

EXACT_PAIRS = 25_000**2
FEW_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For each query, the positions of its nearest points and their squared distances, nearest first.

    An empty sparse row, such as a blank text, resembles nothing: its distances are infinite.
    """

    positions: np.ndarray
    distances: np.ndarray

    def affinities(self, sharpness: float = 4.0) -> np.ndarray:
        """exp(-sharpness d^2 / r^2), where r is the query's distance to its farthest neighbour."""
        radii = self.distances.max(axis=1, keepdims=True, where=np.isfinite(self.distances), initial=0)
        weights = np.exp(-sharpness * self.distances / np.where(radii > 0, radii, 1))
        return weights.astype(np.float32)

    def matrix(self, points: int, sharpness: float = 4.0) -> sparse.csr_array:
        """The affinities as a queries x points matrix."""
        queries, k = self.positions.shape
        kind = index_type(max(points, 2 * queries * k))
        places = self.positions.astype(kind).ravel(), np.arange(queries + 1, dtype=kind) * k
        return sparse.csr_array((self.affinities(sharpness).ravel(), *places), shape=(queries, points))

    def graph(self, sharpness: float = 4.0) -> Graph:
        directed = self.matrix(len(self.positions), sharpness)
        directed.sort_indices()
        return Graph((directed + directed.T) * np.float32(0.5))


def knn_graph(points: Matrix, k: int = 10, device: str = "cpu") -> Graph:
    """The symmetric, locally scaled graph of each row's `k` nearest others."""
    return nearest_others(points, k, device).graph()


def nearest_others(points: Matrix, k: int, device: str = "cpu") -> Neighbours:
    found = nearest(points, points, k + 1, device)
    size, width = found.positions.shape
    # Among duplicates a row need not come first in its own list, or be in it at all.
    own = found.positions == np.arange(size)[:, None]
    own[~own.any(axis=1), -1] = True
    return Neighbours(*(part[~own].reshape(size, width - 1) for part in (found.positions, found.distances)))


def nearest(queries: Matrix, points: Matrix, k: int, device: str = "cpu") -> Neighbours:
    return Search(points).nearest(queries, k, device)


class Search:
    """Exact up to `EXACT_PAIRS` pairs, and approximate beyond. Later searches reuse the index."""

    def __init__(self, points: Matrix) -> None:
        self.filled: np.ndarray | None = None
        self._index: tuple[Cells, np.ndarray | None] | None = None
        if isinstance(points, np.ndarray):
            self.points = np.ascontiguousarray(points)
        else:
            self.filled = np.flatnonzero(squared_norms(points))
            self.points = points if len(self.filled) == points.shape[0] else points[self.filled]

    def nearest(self, queries: Matrix, k: int, device: str) -> Neighbours:
        count, size = queries.shape[0], self.points.shape[0]
        if not size:
            return Neighbours(np.zeros((count, 1), np.int64), np.full((count, 1), np.inf))
        queries = np.ascontiguousarray(queries) if self.filled is None else queries
        # An index pays only where there are many of both.
        few = min(count, size) <= FEW_ROWS
        search = self._exact if few or count * size <= EXACT_PAIRS else self._approximate
        found = search(queries, min(k, size), device)
        if self.filled is None:
            return found
        found.distances[squared_norms(queries) == 0] = np.inf
        return Neighbours(self.filled[found.positions], found.distances)

    def _exact(self, queries: Matrix, k: int, device: str) -> Neighbours:
        if self.filled is not None:
            return _ranked(queries, self.points, closest(queries, self.points, k, device), k)
        origin = middle(self.points)
        return _ranked(
            queries, self.points, closest(moved(queries, origin), moved(self.points, origin), k, device), k
        )

    def _approximate(self, queries: Matrix, k: int, device: str) -> Neighbours:
        cells, axes = self._index = self._index or _index(self.points, device)
        dense = (
            cells.points if queries is self.points else queries if axes is None else project(queries, axes)
        )
        # A projection only proposes neighbours, so it proposes more.
        proposed = k if axes is None else min(4 * k, len(cells.points))
        shards = cells.shards(dense, proposed, device)
        task = partial(_search_shard, cells, dense, queries, self.points, proposed, k, device)
        found = Neighbours(np.empty((len(dense), k), np.int64), np.empty((len(dense), k), np.float32))
        for (rows, _), own in zip(shards, run_each(task, shards, "Finding neighbours"), strict=True):
            found.positions[rows], found.distances[rows] = own.positions, own.distances
        return found


def _index(points: Matrix, device: str) -> tuple[Cells, np.ndarray | None]:
    """Cells need dense rows, so sparse ones are projected on these axes."""
    if isinstance(points, np.ndarray):
        return Cells.of(points, device), None
    axes = principal_axes(points[:: points.shape[0] // 50_000 + 1], 128)
    return Cells.of(project(points, axes), device), axes


def _search_shard(
    cells: Cells,
    dense: np.ndarray,
    queries: Matrix,
    points: Matrix,
    proposed: int,
    k: int,
    device: str,
    shard: tuple[np.ndarray, np.ndarray],
) -> Neighbours:
    rows, probes = shard
    asked = dense[rows]
    candidates = cells.search(asked, probes, proposed, device)
    if (short := (candidates < 0).any(axis=1)).any():
        candidates[short] = Search(cells.points)._exact(asked[short], proposed, device).positions
    return _ranked(asked if queries is dense else queries[rows], points, candidates, k)


def _ranked(queries: Matrix, points: Matrix, candidates: np.ndarray, k: int) -> Neighbours:
    """The best `k` candidates, by distances that rounding has not blurred."""
    owners = np.repeat(np.arange(len(candidates)), candidates.shape[1])
    distances = pair_distances(queries, points, np.column_stack([owners, candidates.ravel()]))
    distances = distances.reshape(candidates.shape)
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return Neighbours(np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1))
