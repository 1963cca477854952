"""DeepLP's weight for each column, for tables in which some columns only mislead."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Block, Features
from fewlabel.evidence.evidence import Evidence
from fewlabel.graph.neighbours import nearest_others
from fewlabel.methods.auto.diffusion import Diffusion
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


def if_it_helps(
    columns: np.ndarray, masks: Masks, plan: Plan, keep: float, device: str, seed: int
) -> Callable[[Masks], Tensor] | None:
    """By DeepLP's own check on held-out labels. Most tables fail it, and are spared a graph for each mask."""
    learner = BRIEF_LEARNER if plan.brief_metric else LEARNER
    helps = masks.classes <= MOST_CLASSES and best_stage(_trainer(learner, columns, masks, 0, device, seed))
    return partial(learned_metric, learner, columns, keep, device, seed) if helps else None


def learned_metric(
    learner: DeepLP, columns: np.ndarray, keep: float, device: str, seed: int, masks: Masks
) -> Tensor:
    """Diffusion over the neighbours under the weights that each mask's labels teach."""
    scores = []
    for mask in range(masks.count):
        network, _ = trained(_trainer(replace(learner, folds=0), columns, masks, mask, device, seed))
        stretched = columns * np.sqrt(network.metric.frozen().theta)  # type: ignore[attr-defined]
        graph = nearest_others(
            stretched @ even_axes(stretched), learner.neighbours, device, EXACT_PAIRS
        ).graph()
        scores.append(Diffusion(graph, keep, device)(masks.only(mask)))
    return torch.cat(scores)


def _trainer(
    options: DeepLP, columns: np.ndarray, masks: Masks, mask: int, device: str, seed: int
) -> Trainer:
    dataset = Dataset(Features((Block("numbers", "columns", columns),)), None, len(columns), device)
    problem = Problem(dataset, Evidence(masks.labels(mask), masks.classes))
    return Trainer(options.resolved(problem), problem, np.random.default_rng(seed))
