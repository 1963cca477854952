"""Poisson learning in which each class has the same total source, however many labels it has.

A class's potential is the sum of one solution for each of its labels, so a new label costs one more.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fewlabel.graph import Graph
from fewlabel.graph.propagate import fixed_point
from fewlabel.graph.rules import degree_roots
from fewlabel.graph.sparse import as_tensor
from fewlabel.methods.auto.learners import standardised
from fewlabel.methods.auto.masks import Masks, from_columns

TOLERANCE = 2e-3


@dataclass(frozen=True, eq=False)
class Diffusion:
    """A label fades by `keep` in each step. A component with no label gets zeros: no opinion."""

    graph: Graph
    keep: float
    device: str

    def __call__(self, masks: Masks) -> Tensor:
        return self.scores(self.potentials(masks), masks)

    def potentials(self, masks: Masks) -> Tensor:
        """Masks x classes x rows."""
        source = self.source(masks.rows, masks.shown.flatten(0, 1).T)
        return from_columns(
            fixed_point(self.graph, self.keep, source, TOLERANCE, self.device) / self.roots, masks
        )

    def source(self, rows: np.ndarray, labels: Tensor) -> Tensor:
        """Each label drains evenly from its component. The rest is slow to solve and says nothing."""
        drained = self._totals(rows, labels).div_(self._volumes)
        source = drained.index_select(0, self._components).mul_(-self.roots)
        source[rows] += labels / self.roots[rows]
        return source

    def scores(self, potentials: Tensor, masks: Masks) -> Tensor:
        counts = self._totals(masks.rows, masks.shown.flatten(0, 1).T).T.unflatten(0, masks.shown.shape[:2])
        present = (counts > 0) / (counts > 0).sum(dim=1, keepdim=True).clamp_min(1)

        def by_row(values: Tensor) -> Tensor:
            return values if values.shape[2] == 1 else values.index_select(2, self._components)

        means = potentials / by_row(counts.clamp_min(1))
        balanced = means.addcmul_(means.sum(dim=1, keepdim=True), by_row(present), value=-1)
        # In a component whose labels all agree, the balance is zero. It is sure of their class.
        return standardised(balanced).add_(by_row((present == 1).float()), alpha=2 * masks.classes**0.5)

    @cached_property
    def roots(self) -> Tensor:
        return degree_roots(as_tensor(self.graph.degrees))[:, 0]

    @cached_property
    def _components(self) -> Tensor:
        return torch.tensor(self.graph.components, dtype=torch.int64)

    @cached_property
    def _volumes(self) -> Tensor:
        return self._totals(np.arange(self.graph.size), self.roots.square())

    def _totals(self, rows: np.ndarray, values: Tensor) -> Tensor:
        """Of the `rows` in each component."""
        totals = values.new_zeros(self.graph.components.max() + 1, values.shape[1])
        return totals.index_add_(0, self._components[rows], values)
