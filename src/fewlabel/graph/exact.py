"""Exact nearest points by matrix products, and exact distances between given pairs."""

import math

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Matrix, dense
from fewlabel.data.points import squared_norms
from fewlabel.graph.sparse import as_tensor, to_torch
from fewlabel.runtime.tasks import in_threads, slices

BLOCK_ENTRIES = 2**20


def closest(queries: Matrix, points: Matrix, k: int, device: str) -> np.ndarray:
    """Each query's `k` nearest points, nearest first as far as dot products can tell."""
    stored = to_torch(points, device)
    halves = torch.as_tensor(squared_norms(points) / 2, device=device)[:, None]
    found = np.empty((queries.shape[0], k), np.int64)
    entries = BLOCK_ENTRIES * (2 if device == "cpu" else 64)
    for part in slices(len(found), max(32, entries // max(points.shape))):
        block = as_tensor(dense(queries[part]), device)
        found[part] = _largest((stored @ block.T).sub_(halves), k).cpu().numpy()
    return found


def middle(points: np.ndarray) -> np.ndarray:
    """An origin to measure from: distances come from dot products, which a shared offset would swamp."""
    return points.mean(axis=0, dtype=np.float64).astype(np.result_type(points, np.float32))


def moved(points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return (points - origin).astype(np.float32, copy=False)


def _largest(scores: Tensor, k: int) -> Tensor:
    """Where the top `k` of each column are. They lie in the `k` groups with the largest maxima."""
    size, columns = scores.shape
    length = min(32, math.isqrt(size // k))
    if length < 4:
        return scores.T.topk(k).indices
    groups = size // length
    best = scores[: groups * length].view(length, groups, columns).amax(dim=0).T.topk(k, sorted=False).indices
    members = best[:, :, None] + groups * torch.arange(length, device=scores.device)
    rest = torch.arange(groups * length, size, device=scores.device).expand(columns, -1)
    candidates = torch.cat([members.flatten(1), rest], dim=1)
    return candidates.gather(1, scores.T.gather(1, candidates).topk(k).indices)


def pair_distances(left: Matrix, right: Matrix, pairs: np.ndarray) -> np.ndarray:
    """The squared distance from `left[i]` to `right[j]` for each pair (i, j)."""
    first, second = pairs.T
    if isinstance(left, np.ndarray):
        parts = slices(len(pairs), 2**16 // left.shape[1])  # Blocks that stay in the cache.
        gaps = (left.take(first[part], axis=0) - right.take(second[part], axis=0) for part in parts)
        return np.concatenate(list(map(squared_norms, gaps)))
    parts = slices(len(pairs), BLOCK_ENTRIES // (left.nnz // left.shape[0] + 1))
    return np.concatenate(in_threads(lambda own: squared_norms(left[first[own]] - right[second[own]]), parts))
