"""The batching seam: given some rows, gather what a network needs to produce their logits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph import Graph
from fewlabel.graph.ragged import places_in_groups
from fewlabel.graph.sparse import Sparse, to_torch

WHOLE_GRAPH = -1
FULL_BATCH_ROWS, FULL_BATCH_ENTRIES = 50_000, 2**23
# How many neighbours of a row are sampled, one hop and two or more hops from the wanted rows.
FAN_OUTS = 10, 5


@dataclass(frozen=True, eq=False)
class Feed:
    """Features, a targets x sources matrix for each graph layer, and where the wanted rows come out.

    A layer's targets are the first of its sources.
    """

    features: Tensor | Sparse
    links: tuple[Sparse, ...] = ()
    wanted: Tensor | None = None


class Batcher:
    """`hops` is how far a row's logits depend on other rows: 0, a layer count, or `WHOLE_GRAPH`."""

    def __init__(self, features: Matrix, graph: Graph | None, hops: int, device: str) -> None:
        self.features, self.graph, self.hops, self.device = features, graph, hops, device
        self._last: tuple[Tensor, Feed] | None = None

    @property
    def size(self) -> int:
        return self.features.shape[0]

    @property
    def needs_batches(self) -> bool:
        """Whether these are images, or other rows too many or too wide to go through in every step."""
        features = self.features
        heavy = isinstance(features, np.ndarray) and (
            features.ndim == 4 or features.size > FULL_BATCH_ENTRIES
        )
        return (heavy and self.hops == 0) or (self.size > FULL_BATCH_ROWS and self.hops != WHOLE_GRAPH)

    @cached_property
    def rows(self) -> Tensor:
        return torch.arange(self.size, device=self.device)

    @cached_property
    def whole(self) -> Feed:
        features = to_torch(self.features, self.device)
        if self.hops == 0:
            return Feed(features)
        assert self.graph is not None
        if self.hops == WHOLE_GRAPH:
            return Feed(features, (Sparse.of(self.graph.adjacency, self.device),))
        return Feed(features, (Sparse.of(self._smoother, self.device),) * self.hops)

    def batch(self, rows: Tensor, sampled: bool = False) -> Feed:
        """With `sampled`, on a large graph, each layer sees only some of each row's neighbours."""
        if rows is self.rows:
            return self.whole
        if sampled and self.hops > 0 and self.needs_batches:
            return self._gather_sample(rows.cpu().numpy())
        # Full-batch training asks for the same rows in every step.
        if self._last is None or self._last[0] is not rows:
            self._last = rows, self._gather(rows)
        return self._last[1]

    @cached_property
    def _smoother(self) -> sparse.csr_array:
        assert self.graph is not None
        return self.graph.normalised(loop=self.graph.mean_weight)

    def _features_of(self, rows: np.ndarray) -> Tensor | Sparse:
        dense = isinstance(self.features, np.ndarray) and self.features.flags.c_contiguous
        return to_torch(self.features.take(rows, axis=0) if dense else self.features[rows], self.device)

    def _gather(self, rows: Tensor) -> Feed:
        if self.hops == WHOLE_GRAPH:
            return Feed(self.whole.features, self.whole.links, rows)
        if self.hops == 0:
            return Feed(self._features_of(rows.cpu().numpy()))
        unique, wanted = rows.unique(return_inverse=True)
        field = unique.cpu().numpy()
        links: list[Sparse] = []
        for _ in range(self.hops):
            reach = self._smoother[field]
            field = np.concatenate([field, np.setdiff1d(reach.indices, field)])
            links.insert(0, Sparse.of(reach[:, field], self.device))
        return Feed(self._features_of(field), tuple(links), wanted)

    def _gather_sample(self, field: np.ndarray) -> Feed:
        """Evenly spaced neighbours from a random start, weighted to stand for all of them.

        A row that is drawn twice goes through twice. On a large graph that is rare, and cheaper than a check.
        """
        matrix, links = self._smoother, list[Sparse]()
        for hop in range(self.hops):
            starts = matrix.indptr[field]
            counts = matrix.indptr[field + 1] - starts
            taken = np.minimum(counts, FAN_OUTS[min(hop, 1)])
            starts, strides, phases = (
                np.repeat(own, taken) for own in (starts, counts / taken, torch.rand(len(field)).numpy())
            )
            entries = starts + ((phases + places_in_groups(taken)) * strides).astype(np.int64)
            parts = (matrix.data[entries] * strides).astype(np.float32), len(field) + np.arange(len(entries))
            field = np.concatenate([field, matrix.indices[entries]])
            layer = sparse.csr_array((*parts, np.append(0, taken.cumsum())), (len(taken), len(field)))
            links.insert(0, Sparse.of(layer, self.device))
        return Feed(self._features_of(field), tuple(links), self.rows[: links[-1].shape[0]])
