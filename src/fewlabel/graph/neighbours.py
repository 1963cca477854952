"""Nearest neighbours by Euclidean distance, and the graph that joins them."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph.graph import Graph
from fewlabel.graph.reduce import principal_axes
from fewlabel.graph.sparse import to_torch

EXACT_PAIRS = 25_000**2
BLOCK_ENTRIES = 2**21
GROUP = 32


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
        parts = (self.affinities(sharpness).ravel(), self.positions.ravel(), np.arange(queries + 1) * k)
        return sparse.csr_array(parts, shape=(queries, points), copy=True)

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
    """Exact up to `EXACT_PAIRS` pairs, and approximate beyond."""
    if isinstance(points, np.ndarray):
        # Distances come from dot products, which a shared offset would swamp.
        centre = points.mean(axis=0, dtype=np.float64)
        queries, points = ((part - centre).astype(np.float32) for part in (queries, points))
        return _search(queries, points, min(k, len(points)), device)
    filled = np.flatnonzero(_squared_norms(points))
    if not len(filled):
        return Neighbours(np.zeros((queries.shape[0], 1), np.int64), np.full((queries.shape[0], 1), np.inf))
    found = _search(queries, points[filled], min(k, len(filled)), device)
    found.distances[_squared_norms(queries) == 0] = np.inf
    return Neighbours(filled[found.positions], found.distances)


def _search(queries: Matrix, points: Matrix, k: int, device: str) -> Neighbours:
    """Finds candidates by dot products, then ranks them by distances that rounding has not blurred."""
    if queries.shape[0] * points.shape[0] <= EXACT_PAIRS:
        candidates = _exact(queries, points, k, device)
    elif isinstance(points, np.ndarray):
        candidates = _indexed(queries, points, k)
    else:
        # The index needs dense rows, so it works on a projection and proposes more.
        axes = principal_axes(points, 128)
        candidates = _indexed(queries @ axes, points @ axes, min(4 * k, points.shape[0]))
    owners = np.repeat(np.arange(len(candidates)), candidates.shape[1])
    distances = pair_distances(queries, points, np.column_stack([owners, candidates.ravel()]))
    distances = distances.reshape(candidates.shape)
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return Neighbours(np.take_along_axis(candidates, order, 1), np.take_along_axis(distances, order, 1))


def pair_distances(left: Matrix, right: Matrix, pairs: np.ndarray) -> np.ndarray:
    """The squared distance from `left[i]` to `right[j]` for each pair (i, j)."""
    width = left.shape[1] if isinstance(left, np.ndarray) else left.nnz // left.shape[0] + 1
    blocks = np.array_split(pairs, len(pairs) * width // BLOCK_ENTRIES + 1)
    return np.concatenate([_squared_norms(left[block[:, 0]] - right[block[:, 1]]) for block in blocks])


def _squared_norms(rows: Matrix) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=1)


def _exact(queries: Matrix, points: Matrix, k: int, device: str) -> np.ndarray:
    stored = to_torch(points, device)
    halves = torch.as_tensor(_squared_norms(points) / 2, device=device)[:, None]
    step = max(32, BLOCK_ENTRIES // max(points.shape))
    found = []
    for start in range(0, queries.shape[0], step):
        block = queries[start : start + step]
        dense = torch.as_tensor(block if isinstance(block, np.ndarray) else block.toarray(), device=device)
        found.append(_largest((stored @ dense.T).sub_(halves), k))
    return torch.cat(found).cpu().numpy()


def _largest(scores: Tensor, k: int) -> Tensor:
    """Where the top `k` of each column are. They lie in the `k` groups with the largest maxima."""
    size, columns = scores.shape
    groups = size // GROUP
    if groups < 2 * k:
        return scores.T.topk(k).indices
    best = scores[: groups * GROUP].view(GROUP, groups, columns).amax(dim=0).T.topk(k, sorted=False).indices
    members = best[:, :, None] + groups * torch.arange(GROUP, device=scores.device)
    rest = torch.arange(groups * GROUP, size, device=scores.device).expand(columns, -1)
    candidates = torch.cat([members.flatten(1), rest], dim=1)
    return candidates.gather(1, scores.T.gather(1, candidates).topk(k, sorted=False).indices)


def _indexed(queries: np.ndarray, points: np.ndarray, k: int) -> np.ndarray:
    import faiss

    cells = max(1, min(int(len(points) ** 0.5), len(points) // 40))
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(points.shape[1]), points.shape[1], cells)
    index.cp.max_points_per_centroid = 64
    index.train(points)
    index.add(points)
    index.nprobe = 12
    positions = index.search(queries, k)[1]
    # A query whose cells hold fewer than k points comes back short.
    if (short := (positions < 0).any(axis=1)).any():
        positions[short] = _exact(queries[short], points, k, "cpu")
    return positions
