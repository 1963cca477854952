"""Diffusion that follows the labels as they change, at the cost of one short solve for each."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from fewlabel.graph import Graph
from fewlabel.graph.diffusion import conjugate_gradients, solve
from fewlabel.graph.sparse import Sparse
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.masks import Masks

SLOW_MODES, TOLERANCE, MOST_STEPS = 32, 0.02, 5000
# A longer reach would take hundreds of steps for each label.
MOST_KEEP = 0.999


def slow_modes(graph: Graph) -> Tensor:
    """Modes x rows: roughly the smoothest functions on the graph, by inverse iteration."""
    modes = torch.randn(graph.size, min(SLOW_MODES, graph.size), generator=torch.Generator().manual_seed(0))
    modes, matrix = (
        Diffusion(graph, 1, "cpu").source(np.arange(graph.size), modes),
        Sparse.of(graph.normalised()),
    )
    for _ in range(3):
        modes = torch.linalg.qr(solve(matrix, 0.99, modes, 0.05)).Q.contiguous()
    return modes.T.contiguous()


class IncrementalDiffusion:
    """The slow `modes` are solved for directly (deflation), which leaves few steps for the rest."""

    def __init__(self, diffusion: Diffusion, modes: Tensor) -> None:
        self.diffusion = replace(diffusion, keep=min(diffusion.keep, MOST_KEEP))
        self.matrix = Sparse.of(diffusion.graph.normalised())
        self.modes, self.images = modes, self._apply(modes.T).T.contiguous()
        self.inverse = torch.linalg.inv(self.images @ modes.T)
        self.labels, self.potentials = np.full(modes.shape[1], -1), torch.zeros(1, 0, modes.shape[1])

    def __call__(self, masks: Masks) -> Tensor:
        labels = masks.labels(0)
        self._renumber(labels, masks.classes)
        changed = np.flatnonzero(labels != self.labels)
        if len(changed) > masks.classes:
            self.potentials = self.diffusion.potentials(masks)
        else:
            for row in changed.tolist():
                potential = self._potential(row)
                for code, sign in (self.labels[row], -1), (labels[row], 1):
                    if code >= 0:
                        self.potentials[0, code].add_(potential, alpha=sign)
        self.labels = labels
        return self.diffusion.scores(self.potentials, masks)

    def _renumber(self, labels: np.ndarray, classes: int) -> None:
        """A new or lost class shifts the others' codes. Each potential follows its rows."""
        if self.potentials.shape[1] == classes:
            return
        codes, kept = np.zeros(self.potentials.shape[1], np.int64), (self.labels >= 0) & (labels >= 0)
        codes[self.labels[kept]] = labels[kept]
        self.labels = np.append(codes, -1)[self.labels]
        self.potentials = torch.zeros(1, classes, len(labels)).index_add_(
            1, torch.tensor(codes), self.potentials
        )

    def _potential(self, row: int) -> Tensor:
        source = self.diffusion.source(np.array([row]), torch.ones(1, 1))
        slow = self.inverse @ (self.modes @ source[:, 0])
        rest = conjugate_gradients(self._apply, source - (slow @ self.images)[:, None], TOLERANCE, MOST_STEPS)
        return (slow @ self.modes + rest[:, 0]) / self.diffusion.roots[:, 0]

    def _apply(self, values: Tensor) -> Tensor:
        return torch.add(values, self.matrix @ values, alpha=-self.diffusion.keep)
