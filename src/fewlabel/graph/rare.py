"""Candidate neighbours of sparse rows by their rare columns, which a projection loses."""

import numpy as np
import torch
from scipy import sparse

from fewlabel.running.tasks import slices

MOST_ROWS = 200
BLOCK_ROWS = 512


def rare_columns(points: sparse.csr_array) -> sparse.csr_array:
    """Columns x points, with the columns that more than `MOST_ROWS` points have left empty."""
    rare = points.copy()
    rare.data[np.bincount(rare.indices)[rare.indices] > MOST_ROWS] = 0
    rare.eliminate_zeros()
    return rare.T.tocsr()


def sharing_most(queries: sparse.csr_array, columns: sparse.csr_array, count: int) -> np.ndarray:
    """For each query, the `count` points with the largest product in these columns, or -1 for want of one."""
    found = np.full((queries.shape[0], count), -1)
    for part in slices(len(found), BLOCK_ROWS):
        products = queries[part] @ columns
        sizes = np.diff(products.indptr)
        if not (width := sizes.max()):
            continue
        padded = np.zeros((len(sizes), width), np.float32)
        padded[np.arange(width) < sizes[:, None]] = products.data
        best = torch.from_numpy(padded).topk(min(count, width), sorted=False)
        points = products.indices.take(products.indptr[:-1, None] + best.indices.numpy(), mode="clip")
        found[part, :width] = np.where(best.values.numpy() > 0, points, -1)
    return found
