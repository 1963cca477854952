"""Features as points whose Euclidean distance says how unlike two rows are."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fewlabel.data.features import Features, Matrix


def as_points(features: Features) -> Matrix:
    return with_unit_counts(features).matrix


def with_unit_counts(features: Features) -> Features:
    """Sparse rows get unit length, since a long text is not unlike a short one on the same subject."""
    blocks = (replace(b, values=unit_rows(b.values)) if b.kind == "sparse" else b for b in features.blocks)
    return Features(tuple(blocks))


def centred_units(points: np.ndarray) -> np.ndarray:
    units = unit_rows(points)
    units -= units.mean(axis=0)
    return units


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    scale = 1 / np.where(lengths > 0, lengths, 1)
    if isinstance(matrix, np.ndarray):
        return matrix * scale[:, None]
    values = matrix.data * np.repeat(scale, np.diff(matrix.indptr))
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def fingerprints(matrix: Matrix) -> np.ndarray:
    """A random projection: rows with the same number are, all but surely, the same."""
    weights = np.random.default_rng(0).random(matrix.shape[1])
    return np.einsum("ij,j->i", matrix, weights) if isinstance(matrix, np.ndarray) else matrix @ weights


def stand_ins(keys: np.ndarray, copies: int) -> np.ndarray:
    """For each row, itself if it is among the first `copies` with its key, or else one of those in turn."""
    order = np.argsort(keys, kind="stable")
    starts = keys[order].searchsorted(keys[order])
    chosen = np.empty(len(keys), np.int64)
    chosen[order] = order[starts + (np.arange(len(keys)) - starts) % copies]
    return chosen
