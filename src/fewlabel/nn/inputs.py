"""The batching seam: given some rows, gather what a network needs to produce their logits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph import Graph
from fewlabel.graph.sparse import Sparse, to_torch

WHOLE_GRAPH = -1
FULL_BATCH_ENTRIES = 2**23


@dataclass(frozen=True, eq=False)
class Batch:
    """Features, a targets x sources matrix for each graph layer, and where the wanted rows come out.

    A layer's targets are the first of its sources.
    """

    features: Tensor | Sparse
    links: tuple[Sparse, ...] = ()
    wanted: Tensor | None = None


class Inputs:
    """`hops` is how far a row's logits depend on other rows: 0, a layer count, or `WHOLE_GRAPH`."""

    def __init__(self, features: Matrix, graph: Graph | None, hops: int, device: str) -> None:
        self.features, self.graph, self.hops, self.device = features, graph, hops, device
        self._last: tuple[Tensor, Batch] | None = None

    @property
    def size(self) -> int:
        return self.features.shape[0]

    @property
    def needs_batches(self) -> bool:
        """Whether these are images or other dense rows too large to go through in every step."""
        features = self.features
        large = isinstance(features, np.ndarray) and (
            features.ndim == 4 or features.size > FULL_BATCH_ENTRIES
        )
        return large and self.hops == 0

    @cached_property
    def rows(self) -> Tensor:
        return torch.arange(self.size, device=self.device)

    @cached_property
    def whole(self) -> Batch:
        features = to_torch(self.features, self.device)
        if self.hops == 0:
            return Batch(features)
        assert self.graph is not None
        if self.hops == WHOLE_GRAPH:
            return Batch(features, (Sparse.of(self.graph.adjacency, self.device),))
        return Batch(features, (Sparse.of(self._smoother, self.device),) * self.hops)

    def batch(self, rows: Tensor) -> Batch:
        if rows is self.rows:
            return self.whole
        # Full-batch training asks for the same rows in every step.
        if self._last is None or self._last[0] is not rows:
            self._last = rows, self._gather(rows)
        return self._last[1]

    @cached_property
    def _smoother(self) -> sparse.csr_array:
        assert self.graph is not None
        return self.graph.normalised(loop=self.graph.mean_weight)

    def _gather(self, rows: Tensor) -> Batch:
        if self.hops == WHOLE_GRAPH:
            return Batch(self.whole.features, self.whole.links, rows)
        if self.hops == 0:
            return Batch(to_torch(self.features[rows.cpu().numpy()], self.device))
        unique, wanted = rows.unique(return_inverse=True)
        field = unique.cpu().numpy()
        links: list[Sparse] = []
        for _ in range(self.hops):
            reach = self._smoother[field]
            field = np.concatenate([field, np.setdiff1d(reach.indices, field)])
            links.insert(0, Sparse.of(reach[:, field], self.device))
        return Batch(to_torch(self.features[field], self.device), tuple(links), wanted)
