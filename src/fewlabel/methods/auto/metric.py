"""DeepLP's weight for each column, for tables in which some columns only mislead."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Block, Features
from fewlabel.evidence.evidence import Evidence
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import nearest_others
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.learners import bagged
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.base import Problem
from fewlabel.methods.deeplp import DeepLP
from fewlabel.methods.deeplp.method import best_stage, trained
from fewlabel.methods.deeplp.trainer import Trainer
from fewlabel.views.dataset import Dataset
from fewlabel.views.spaces import even_axes

LEARNER = DeepLP(screen=False, pulls=(0.1, 0.03), steps=10, depth=6, sample=400)
BRIEF_LEARNER = replace(LEARNER, pulls=(0.05,), folds=2)
MOST_CLASSES = 30
# Each mask needs a graph of its own, and among few columns the index misses little.
EXACT_PAIRS = 8000**2


@dataclass(frozen=True, eq=False)
class LearnedMetric:
    """Diffusion over the neighbours under the column weights that the labels teach."""

    columns: np.ndarray
    diffusion: Callable[[Graph], Diffusion]
    plan: Plan
    device: str
    seed: int

    def if_it_helps(self, masks: Masks) -> LearnedMetric | None:
        """By DeepLP's own check on held-out labels. Most tables fail it, and are spared the graphs."""
        helps = masks.classes <= MOST_CLASSES and best_stage(
            self._trainer(masks.labels(0), masks.classes, True)
        )
        return self if helps else None

    def __call__(self, masks: Masks) -> Tensor:
        if not self.plan.strict_folds:
            return self._learned(masks, 0)(masks)
        return bagged(
            torch.cat([self._learned(masks, own)(masks.only(own)) for own in range(1, masks.count)])
        )

    def _learned(self, masks: Masks, mask: int) -> Diffusion:
        network, _ = trained(self._trainer(masks.labels(mask), masks.classes, False))
        stretched = self.columns * np.sqrt(network.metric.frozen().theta)  # type: ignore[attr-defined]
        points = stretched @ even_axes(stretched)
        return self.diffusion(nearest_others(points, LEARNER.neighbours, self.device, EXACT_PAIRS).graph())

    def _trainer(self, labels: np.ndarray, classes: int, checked: bool) -> Trainer:
        options = BRIEF_LEARNER if self.plan.brief_metric else LEARNER
        options = options if checked else replace(options, folds=0)
        features = Features((Block("numbers", "columns", self.columns),))
        problem = Problem(Dataset(features, None, len(labels), self.device), Evidence(labels, classes))
        return Trainer(options.resolved(problem), problem, np.random.default_rng(self.seed))
