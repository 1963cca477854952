"""Nearest neighbours by Euclidean distance, and the graph that joins them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.data.features import Matrix
from fewlabel.data.points import squared_norms, unit_rows
from fewlabel.graph.cells import Cells
from fewlabel.graph.exact import closest, middle, moved, pair_distances
from fewlabel.graph.graph import Graph
from fewlabel.graph.neighbour_lists import Neighbours
from fewlabel.graph.postings import postings, sharing_most
from fewlabel.graph.reduce import principal_axes, project
from fewlabel.runtime.tasks import run_each

EXACT_PAIRS = 25_000**2
FEW_ROWS = 2_000
PROBES = 12


def knn_graph(points: Matrix, k: int = 10, device: str = "cpu") -> Graph:
    """The symmetric, locally scaled graph of each row's `k` nearest others."""
    return nearest_others(points, k, device).graph()


def nearest_others(points: Matrix, k: int, device: str = "cpu", exact_pairs: int | None = None) -> Neighbours:
    found = Search(points, exact_pairs=exact_pairs).nearest(points, k + 1, device)
    size, width = found.positions.shape
    # Among duplicates a row need not come first in its own list, or be in it at all.
    own = found.positions == np.arange(size)[:, None]
    own[~own.any(axis=1), -1] = True
    return Neighbours(*(part[~own].reshape(size, width - 1) for part in (found.positions, found.distances)))


def nearest(queries: Matrix, points: Matrix, k: int, device: str = "cpu") -> Neighbours:
    return Search(points).nearest(queries, k, device)


class Search:
    """Exact up to `exact_pairs`. Beyond, a query looks in `probes` cells of an index, which is kept."""

    def __init__(self, points: Matrix, probes: int = PROBES, exact_pairs: int | None = None) -> None:
        self.probes, self.exact_pairs = probes, exact_pairs or EXACT_PAIRS
        self.filled: np.ndarray | None = None
        self._index: _Index | None = None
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
        search = self._exact if few or count * size <= self.exact_pairs else self._approximate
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
        index = self._index = self._index or _Index.of(self.points, self.probes, device)
        dense = index.cells.points if queries is self.points else index.dense(queries)
        shards = index.cells.shards(dense, index.proposals(k), device)
        task = partial(index.search, dense, queries, k, device)
        found = Neighbours(np.empty((len(dense), k), np.int64), np.empty((len(dense), k), np.float32))
        results = run_each(task, shards, "Finding neighbours", (queries, self.points, k, self.probes))
        for (rows, _), own in zip(shards, results, strict=True):
            found.positions[rows], found.distances[rows] = own
        return found


@dataclass(frozen=True, eq=False)
class _Index:
    """Cells need dense rows, so sparse ones are projected on `axes`. That loses their rarer columns, so the
    `lists` of each column's rows propose candidates too."""

    points: Matrix
    cells: Cells
    axes: np.ndarray | None = None
    lists: sparse.csr_array | None = None

    @classmethod
    def of(cls, points: Matrix, probes: int, device: str) -> _Index:
        if isinstance(points, np.ndarray):
            return cls(points, Cells.of(points, probes, device))
        axes = principal_axes(points[:: points.shape[0] // 50_000 + 1], 128)
        return cls(points, Cells.of(_projected(points, axes), probes, device), axes, postings(points))

    def dense(self, queries: Matrix) -> np.ndarray:
        return queries if self.axes is None else _projected(queries, self.axes)

    def proposals(self, k: int) -> int:
        return k if self.axes is None else min(2 * k, len(self.cells.points))

    def search(
        self, dense: np.ndarray, queries: Matrix, k: int, device: str, shard: tuple[np.ndarray, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        (rows, probes), count = shard, self.proposals(k)
        asked = dense[rows]
        candidates = self.cells.search(asked, probes, count, device)
        if (short := (candidates < 0).any(axis=1)).any():
            candidates[short] = Search(self.cells.points)._exact(asked[short], count, device).positions
        if self.lists is not None:
            asked = queries[rows]
            candidates = np.sort(np.hstack([candidates, sharing_most(asked, self.lists, count)]), axis=1)
            candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -1
        found = _ranked(asked, self.points, candidates, k)
        return found.positions, found.distances


def _projected(rows: sparse.csr_array, axes: np.ndarray) -> np.ndarray:
    """At their own length, or rows with little on the axes would all seem near each other."""
    return unit_rows(project(rows, axes)) * np.sqrt(squared_norms(rows))[:, None]


def _ranked(queries: Matrix, points: Matrix, candidates: np.ndarray, k: int) -> Neighbours:
    """The best `k` candidates, by distances that rounding has not blurred. A candidate of -1 is none."""
    real = candidates >= 0
    owners = np.repeat(np.arange(len(candidates)), real.sum(axis=1))
    measured = pair_distances(queries, points, np.column_stack([owners, candidates[real]]))
    distances = np.full(candidates.shape, np.inf, measured.dtype)
    distances[real] = measured
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return Neighbours(np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1))
