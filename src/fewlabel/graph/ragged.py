"""Groups of unequal size laid end to end, as the rows of a CSR matrix are."""

import numpy as np
from scipy import sparse


def index_type(largest: int) -> type[np.signedinteger]:
    return np.int32 if largest < 2**31 else np.int64


def places_in_groups(sizes: np.ndarray) -> np.ndarray:
    """Each item's place in its group, for groups of these sizes laid end to end."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def places_by_key(keys: np.ndarray) -> np.ndarray:
    """For each item, how many earlier ones have its key."""
    order, places = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    places[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return places


def stand_ins(keys: np.ndarray, copies: int) -> np.ndarray:
    """For each row, itself if it is among the first `copies` with its key, or else one of those in turn."""
    order = np.argsort(keys, kind="stable")
    return order[keys[order].searchsorted(keys) + places_by_key(keys) % copies]


def descending_in_groups(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The order by group, and within it from the largest value down. No value may be negative."""
    # The bits of such a float sort as the float does, so one sort of integers serves.
    return np.argsort((groups << 32) - values.astype(np.float32, copy=False).view(np.int32))


def padded_rows(matrix: sparse.csr_array, entries: np.ndarray, width: int, blank: float) -> np.ndarray:
    """A value for each entry of `matrix`, as rows x `width`."""
    rows = np.full((matrix.shape[0], width), blank, entries.dtype)
    rows[np.arange(width) < np.diff(matrix.indptr)[:, None]] = entries
    return rows


def strongest(scores: sparse.csr_array, count: int) -> sparse.csr_array:
    """Each row's `count` largest entries. None may be negative."""
    sizes = np.diff(scores.indptr)
    rows = np.arange(len(sizes)).repeat(sizes)
    kept = descending_in_groups(rows, scores.data)[places_in_groups(sizes) < count]
    return sparse.csr_array((scores.data[kept], (rows[kept], scores.indices[kept])), scores.shape)
