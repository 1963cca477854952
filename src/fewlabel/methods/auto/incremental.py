"""Diffusion that follows the labels as they change.

A class's potential is the sum of one solution for each of its labels, so a label costs one short solve.
"""

import numpy as np
import torch
from torch import Tensor

from fewlabel.graph import Graph
from fewlabel.graph.diffusion import conjugate_gradients, solve
from fewlabel.graph.rules import centred, component_sums, degree_roots
from fewlabel.graph.sparse import Sparse, as_tensor
from fewlabel.methods.auto.diffusion import potential_scores
from fewlabel.methods.auto.masks import Masks

SLOW_MODES, TOLERANCE, MOST_STEPS = 32, 0.02, 5000
# A longer reach would take hundreds of steps for each label.
MOST_KEEP = 0.999


class Deflation:
    """A graph with its `modes`: roughly the smoothest functions on it, which a solver is slowest to find."""

    def __init__(self, graph: Graph) -> None:
        self.matrix, self.components = Sparse.of(graph.normalised()), as_tensor(graph.components)
        self.roots = degree_roots(as_tensor(graph.degrees))[:, 0]
        self.volumes = component_sums(self.roots.square(), self.components)
        modes = torch.randn(
            graph.size, min(SLOW_MODES, graph.size), generator=torch.Generator().manual_seed(0)
        )
        self.modes = self.source(modes)
        for _ in range(3):  # Inverse iteration.
            self.modes = torch.linalg.qr(solve(self.matrix, 0.99, self.modes, 0.05)).Q.contiguous()

    def source(self, labels: Tensor) -> Tensor:
        """Each label drains evenly from its component. That takes out the constant, which says nothing."""
        return labels / self.roots - component_sums(labels, self.components) * (self.roots / self.volumes)


class IncrementalDiffusion:
    def __init__(self, graph: Deflation, keep: float) -> None:
        self.graph, self.keep = graph, min(keep, MOST_KEEP)
        self.images = self._apply(graph.modes)
        self.inverse = torch.linalg.inv(self.images.T @ graph.modes)
        self.labels, self.potentials = np.full(len(graph.modes), -1), torch.zeros(len(graph.modes), 0)

    def __call__(self, masks: Masks) -> Tensor:
        labels, shown = masks.labels(0), masks.by_row()
        self._renumber(labels, masks.classes)
        change, before = shown[:, 0].clone(), np.flatnonzero(self.labels >= 0)
        change.numpy()[before, self.labels[before]] -= 1
        changed = np.union1d(*(own[(labels != self.labels) & (own >= 0)] for own in (labels, self.labels)))
        if len(changed):
            columns = torch.from_numpy(changed)
            self.potentials[:, columns] += self._potentials(change[:, columns])
        self.labels, counts = labels, component_sums(shown, self.graph.components)
        return potential_scores(
            centred(self.potentials[:, None] / counts.clamp_min(1), counts.clamp_max(1)), counts
        )

    def _renumber(self, labels: np.ndarray, classes: int) -> None:
        """A new or lost class shifts the others' codes. Each potential follows its rows."""
        if self.potentials.shape[1] == classes:
            return
        codes, kept = np.zeros(self.potentials.shape[1], np.int64), (self.labels >= 0) & (labels >= 0)
        codes[self.labels[kept]] = labels[kept]
        self.labels = np.append(codes, -1)[self.labels]
        self.potentials = torch.zeros(len(labels), classes).index_add_(
            1, torch.tensor(codes), self.potentials
        )

    def _potentials(self, labels: Tensor) -> Tensor:
        """The slow modes are solved for directly, which leaves few steps for the rest."""
        source, modes = self.graph.source(labels), self.graph.modes
        slow = self.inverse @ (source.T @ modes).T
        rest = conjugate_gradients(self._apply, source - self.images @ slow, TOLERANCE, MOST_STEPS)
        return rest.addmm_(modes, slow).div_(self.graph.roots)

    def _apply(self, values: Tensor) -> Tensor:
        return torch.add(values, self.graph.matrix @ values, alpha=-self.keep)
