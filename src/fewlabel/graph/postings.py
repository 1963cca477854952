"""Candidate neighbours of sparse rows, from a short list of the rows that have each column."""

import numpy as np
import torch
from scipy import sparse

from fewlabel.graph.ragged import padded_rows, places_in_groups
from fewlabel.runtime.tasks import slices

MOST_ROWS = 100
BLOCK_ROWS = 512


def postings(points: sparse.csr_array) -> sparse.csr_array:
    """Columns x points, with at most `MOST_ROWS` points in a column.

    All columns favour the same points, so those get their whole product with a query.
    """
    order = np.random.default_rng(0).permutation(points.shape[0]).astype(points.indices.dtype)
    lists = points[order].T.tocsr()
    lists.data[places_in_groups(np.diff(lists.indptr)) >= MOST_ROWS] = 0
    lists.eliminate_zeros()
    return sparse.csr_array((lists.data, order[lists.indices], lists.indptr), lists.shape)


def sharing_most(queries: sparse.csr_array, lists: sparse.csr_array, count: int) -> np.ndarray:
    """For each query, the `count` points with the largest product in the `lists`, or -1 for want of one."""
    found = np.full((queries.shape[0], count), -1)
    for part in slices(len(found), BLOCK_ROWS):
        products = queries[part] @ lists
        sizes = np.diff(products.indptr)
        if not (width := sizes.max()):
            continue
        padded = padded_rows(products, products.data, width, 0)
        best = torch.from_numpy(padded).topk(min(count, width), sorted=False)
        points = products.indices.take(products.indptr[:-1, None] + best.indices.numpy(), mode="clip")
        found[part, :width] = np.where(best.values.numpy() > 0, points, -1)
    return found
