"""Weighing opinions by how well they predict labels that they did not see."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.stacking import fit_weights

# The sum of the weights before any label is consulted.
TOTAL = 2.0
MOST_SCORES = 100_000


@dataclass(frozen=True, eq=False)
class Opinion:
    """`prior` is its weight before any label is consulted, and `source` what it rests on."""

    name: str
    prior: float
    scores: Tensor
    source: str


@dataclass(frozen=True, eq=False)
class Mix:
    """Log-likelihoods, masks x classes x rows. The rest is mask 0's, by opinion, source and class."""

    logits: Tensor
    weights: dict[str, float]
    reliance: Counter[str]
    biases: np.ndarray


def mix(opinions: list[Opinion], masks: Masks, strict_folds: bool) -> Mix:
    """Each mask's weights are fitted without the labels that it hides, so its logits never saw them."""
    prior = np.array([opinion.prior for opinion in opinions])
    prior *= TOTAL / prior.sum()
    scored = np.flatnonzero(masks.scored)
    scored = scored[:: len(scored) * masks.classes // MOST_SCORES + 1]
    held_out = np.stack(
        [masks.held_out(opinion.scores).numpy()[scored] for opinion in opinions], dtype=np.float64
    )
    logits = torch.zeros_like(opinions[0].scores)
    for mask in reversed(range(masks.count)):
        seen = (masks.hidden_in[scored] != mask) & (strict_folds or mask == 0)
        weights, biases = np.split(
            fit_weights(held_out[:, seen], masks.codes[scored][seen], prior),
            [len(prior)],
        )
        logits[mask] += torch.tensor(biases[:, None])
        for opinion, weight in zip(opinions, weights, strict=True):
            logits[mask].add_(opinion.scores[mask], alpha=weight)
    by_name = {own.name: weight for own, weight in zip(opinions, weights, strict=True)}
    return Mix(logits, by_name, reliance_of((own.source for own in opinions), weights), biases)


def reliance_of(sources: Iterable[str], weights: np.ndarray) -> Counter[str]:
    """The summed weight of each source."""
    reliance = Counter[str]()
    for source, weight in zip(sources, weights, strict=False):
        reliance[source] += weight
    return reliance
