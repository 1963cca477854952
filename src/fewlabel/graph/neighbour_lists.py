"""What a search for neighbours returns. A saved model's vote uses it too, so it needs no PyTorch."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.data.features import Matrix, dense
from fewlabel.data.points import affinities
from fewlabel.graph.graph import Graph
from fewlabel.graph.ragged import index_type


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For each query, the positions of its nearest points and their squared distances, nearest first.

    An empty sparse row, such as a blank text, resembles nothing: its distances are infinite.
    """

    positions: np.ndarray
    distances: np.ndarray

    def matrix(self, points: int, sharpness: float = 4.0) -> sparse.csr_array:
        """The affinities as a queries x points matrix."""
        queries, k = self.positions.shape
        kind = index_type(max(points, 2 * queries * k))
        places = self.positions.astype(kind).ravel(), np.arange(queries + 1, dtype=kind) * k
        return sparse.csr_array(
            (affinities(self.distances, sharpness).ravel(), *places), shape=(queries, points)
        )

    def mean(self, values: Matrix) -> np.ndarray:
        """Of the points' `values` around each query, the closer weighing more."""
        weights = self.matrix(values.shape[0])
        return dense(weights @ values) / np.maximum(weights.sum(axis=1), 1e-30)[:, None]

    def graph(self, sharpness: float = 4.0) -> Graph:
        directed = self.matrix(len(self.positions), sharpness)
        directed.sort_indices()
        return Graph((directed + directed.T) * np.float32(0.5))
