"""Features as points whose Euclidean distance says how unlike two rows are."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fewlabel.data.features import Features, Matrix


def as_points(features: Features) -> Matrix:
    return with_unit_counts(features).matrix


def network_input(features: Features) -> Matrix:
    """As `as_points`, but images keep their shape."""
    return with_unit_counts(features).shaped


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


def squared_norms(rows: Matrix) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=1)


def affinities(distances: np.ndarray, sharpness: float = 4.0) -> np.ndarray:
    """exp(-sharpness d^2 / r^2) for rows of squared distances, where r is the row's farthest."""
    radii = distances.max(axis=1, keepdims=True, where=np.isfinite(distances), initial=0)
    return np.exp(-sharpness * distances / np.where(radii > 0, radii, 1)).astype(np.float32)


def fingerprints(matrix: Matrix) -> np.ndarray:
    """A random projection: rows with the same number are, all but surely, the same."""
    weights = np.random.default_rng(0).random(matrix.shape[1])
    return np.einsum("ij,j->i", matrix, weights) if isinstance(matrix, np.ndarray) else matrix @ weights
