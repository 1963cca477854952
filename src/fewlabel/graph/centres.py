"""k-means, by a few of Lloyd's steps from the first rows. The rows must come in random order."""

import numpy as np
from scipy import sparse

from fewlabel.graph.exact import closest, middle, moved

STEPS = 4


def k_means(points: np.ndarray, count: int, device: str) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and how many rows each stands for."""
    centres = points[:count]
    for _ in range(STEPS):
        means, sizes = group_means(points, closest(points, centres, 1, device)[:, 0], count)
        centres = np.where(sizes[:, None] > 0, means, centres)
    return centres, sizes


def k_means_groups(points: np.ndarray, count: int, least: int) -> np.ndarray:
    """A group from 0 for each row. The rows of groups smaller than `least` join the others."""
    if count == 1:
        return np.zeros(len(points), np.int64)
    points = moved(points, middle(points))
    centres = k_means(points, count, "cpu")[0]
    groups = closest(points, centres, 1, "cpu")[:, 0]
    sizes = np.bincount(groups)
    kept = np.flatnonzero(sizes >= min(least, int(sizes.max())))
    if len(strays := np.flatnonzero(~np.isin(groups, kept))):
        groups[strays] = kept[closest(points[strays], centres[kept], 1, "cpu")[:, 0]]
    return np.searchsorted(kept, groups) if sizes.max() >= least else 0 * groups


def group_means(values: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean row of each group, and its size."""
    members = sparse.csr_array(
        (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), (count, len(groups))
    )
    sizes = members.sum(axis=1)
    return members @ values / np.maximum(sizes, 1)[:, None], sizes
