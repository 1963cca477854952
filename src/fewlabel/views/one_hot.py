"""Finding the categories behind one-hot columns."""

from itertools import pairwise

import numpy as np
from scipy import sparse

# Rows that would have had two ones in a run, were its columns independent.
LEAST_AVOIDED = 10
# Among many words, some runs exclude each other by chance. They hold few of all the ones.
LEAST_SHARE = 0.5


def one_hot_runs(cells: sparse.csr_array) -> list[range]:
    """Runs of adjacent columns of zeros and ones, in which no row has two ones."""
    rows, columns = cells.shape
    cells = cells.sorted_indices()
    binary = np.bincount(cells.indices, np.abs(cells.data - 1) > 1e-4, columns) == 0
    shares = np.bincount(cells.indices, minlength=columns) / rows * binary
    # For each column, the last one before it that is filled in the same row.
    before, clashes = np.roll(cells.indices, 1), np.full(columns, -1, cells.indices.dtype)
    before[cells.indptr[:-1][np.diff(cells.indptr) > 0]] = -1
    np.maximum.at(clashes, cells.indices, before)
    clashes = np.where(binary & np.roll(binary, 1), clashes, columns)
    starts = [0]
    for column, clash in enumerate(clashes.tolist()[1:], 1):
        if clash >= starts[-1]:
            starts.append(column)
    covered, squares = np.add.reduceat(shares, starts), np.add.reduceat(np.square(shares), starts)
    avoided = rows * (np.square(covered) - squares) / 2
    found = (avoided >= LEAST_AVOIDED) | ((covered > 0.999) & (avoided > 1))
    if covered[found].sum() < LEAST_SHARE * shares.sum():
        return []
    return [range(*ends) for ends, own in zip(pairwise([*starts, columns]), found, strict=True) if own]
