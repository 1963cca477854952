"""The one form in which the package holds links."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fewlabel.graph.ragged import index_type
from fewlabel.runtime.tasks import slices


@dataclass(frozen=True, eq=False)
class Graph:
    """An undirected graph: a symmetric, sorted CSR matrix of weights with an empty diagonal.

    Given weights are positive. A learned weight may be negative, to say that its ends differ.
    """

    adjacency: sparse.csr_array

    @classmethod
    def from_edges(cls, pairs: np.ndarray, size: int, weights: np.ndarray | None = None) -> Graph:
        """Direction, repeats and self loops are ignored; of two weights for a pair, the larger stands."""
        heads, tails = pairs.astype(np.int64, copy=False).T
        weights = None if weights is None else weights.astype(np.float32)
        kept = heads != tails if weights is None else (heads != tails) & (weights > 0)
        keys = np.concatenate([(heads << 32 | tails)[kept], (tails << 32 | heads)[kept]])
        if weights is None:  # Sorting the keys alone is several times as quick.
            keys.sort()
            keys = keys[_firsts(keys)]
            largest = np.ones(len(keys), np.float32)
        else:
            order = np.argsort(keys)
            firsts = np.flatnonzero(_firsts(keys := keys[order]))
            keys, largest = keys[firsts], np.maximum.reduceat(np.tile(weights[kept], 2)[order], firsts)
        kind = index_type(max(size, len(keys)))
        offsets = keys.searchsorted(np.arange(size + 1) << 32).astype(kind)
        keys &= 2**32 - 1
        return cls(sparse.csr_array((largest, keys.astype(kind), offsets), shape=(size, size)))

    @property
    def size(self) -> int:
        return self.adjacency.shape[0]

    @property
    def edge_count(self) -> int:
        return self.adjacency.nnz // 2

    @property
    def mean_weight(self) -> float:
        return float(self.adjacency.data.mean()) if self.edge_count else 1.0

    @cached_property
    def degrees(self) -> np.ndarray:
        """The summed absolute weight at each node."""
        signed = self.adjacency.data.min(initial=0) < 0
        return (abs(self.adjacency) if signed else self.adjacency).sum(axis=1)

    @cached_property
    def heads(self) -> np.ndarray:
        """The row of each stored entry; `adjacency.indices` holds its column."""
        return np.repeat(np.arange(self.size), np.diff(self.adjacency.indptr))

    @cached_property
    def edges(self) -> np.ndarray:
        """Each edge once, as (lower node, higher node), in sorted order."""
        return np.column_stack([self.heads[self._upper], self.adjacency.indices[self._upper]])

    @property
    def weights(self) -> np.ndarray:
        """The weight of each of `edges`."""
        return self.adjacency.data[self._upper]

    @cached_property
    def entry_edges(self) -> np.ndarray:
        """For each stored entry, the position of its edge in `edges`."""
        positions = np.empty(self.adjacency.nnz, np.int64)
        positions[self._upper] = np.arange(self.edge_count)
        positions[~self._upper] = np.argsort(self.edges[:, 1], kind="stable")
        return positions

    @cached_property
    def components(self) -> np.ndarray:
        from fewlabel.graph.components import components  # It needs PyTorch, which checking links does not.

        return components(self.adjacency)

    @cached_property
    def cohesion(self) -> float:
        from fewlabel.graph.structure import cohesion

        return cohesion(self)

    @cached_property
    def _upper(self) -> np.ndarray:
        return self.heads < self.adjacency.indices

    def reaches(self, rows: np.ndarray) -> np.ndarray:
        """Whether a path leads from each node to one of `rows`."""
        return np.bincount(self.components[rows], minlength=self.size)[self.components] > 0

    def agreement(self, probabilities: np.ndarray) -> np.ndarray:
        """For each edge, the chance that its ends share a class."""
        blocks = (self.edges[part].T for part in slices(self.edge_count, 2**18 // probabilities.shape[1]))
        return np.concatenate([np.einsum("ij,ij->i", *probabilities.take(ends, axis=0)) for ends in blocks])

    def reweighted(self, weights: np.ndarray) -> Graph:
        """The same edges with new weights; those that get zero are dropped."""
        adjacency = self.adjacency.copy()
        adjacency.data = weights.astype(np.float32)[self.entry_edges]
        adjacency.eliminate_zeros()
        return Graph(adjacency)

    def grown(self, size: int) -> Graph:
        """The same edges, with isolated nodes added up to `size`."""
        adjacency = self.adjacency.copy()
        adjacency.resize((size, size))
        return Graph(adjacency)

    def among_first(self, size: int) -> Graph:
        return self if size == self.size else Graph(self.adjacency[:size, :size])

    def union(self, other: Graph) -> Graph:
        return Graph(self.adjacency.maximum(other.adjacency))

    def levelled(self) -> Graph:
        """Rescaled so that the average edge weighs 1."""
        return self if self.mean_weight == 1 else Graph(self.adjacency * (1 / self.mean_weight))

    def divided(self, totals: np.ndarray) -> sparse.csr_array:
        """The adjacency with each row divided by its total; by `degrees`, that is a random walk."""
        matrix = self.adjacency
        return sparse.csr_array(
            (matrix.data / np.repeat(totals, np.diff(matrix.indptr)), matrix.indices, matrix.indptr),
            matrix.shape,
        )

    def normalised(self, loop: float = 0.0) -> sparse.csr_array:
        """D^-1/2 W D^-1/2, after each node is given a self loop of weight `loop`."""
        matrix, degrees = self.adjacency, self.degrees
        if loop:
            matrix = matrix + sparse.diags_array(np.full(self.size, loop, np.float32), format="csr")
            degrees = degrees + loop
        scale = np.where(degrees > 0, degrees, 1) ** -0.5
        values = np.repeat(scale, np.diff(matrix.indptr))
        values *= matrix.data
        for part in slices(len(values), 2**16):  # NumPy widens 32-bit indices first, so they go in pieces.
            values[part] *= scale.take(matrix.indices[part])
        return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _firsts(ordered: np.ndarray) -> np.ndarray:
    """Marks the first of each run of equal values."""
    firsts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=firsts[1:])
    return firsts
