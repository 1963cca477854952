"""Weighing opinions by how well they predict labels that they did not see."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from fewlabel.methods.auto.masks import Masks

# The prior on the weights: their sum, and the spread of that sum, of each weight and of each class's bias.
TOTAL, TOTAL_SPREAD, WEIGHT_SPREAD, BIAS_SPREAD = 2.0, 0.7, 0.65, 0.5
MOST_SCORES = 100_000


@dataclass(frozen=True, eq=False)
class Opinion:
    """`source` says in plain words what it rests on; `prior` is its weight before any label is consulted."""

    source: str
    prior: float
    scores: Tensor


@dataclass(frozen=True, eq=False)
class Mix:
    """Log-likelihoods, masks x classes x rows, and the weight that mask 0 gave each source."""

    logits: Tensor
    reliance: Counter[str]


def mix(opinions: list[Opinion], masks: Masks) -> Mix:
    """Each mask's weights are fitted without the labels that it hides, so its logits never saw them."""
    prior = np.array([opinion.prior for opinion in opinions])
    prior *= TOTAL / prior.sum()
    scored = np.flatnonzero(masks.scored)
    scored = scored[:: len(scored) * masks.classes // MOST_SCORES + 1]
    held_out = np.stack(
        [masks.held_out(opinion.scores).numpy()[scored] for opinion in opinions], dtype=np.float64
    )
    logits, reliance = torch.zeros_like(opinions[0].scores), Counter[str]()
    for mask in range(masks.count):
        seen = masks.hidden_in[scored] != mask
        weights, biases = np.split(
            fit_weights(held_out[:, seen], masks.codes[scored][seen], prior), [len(prior)]
        )
        logits[mask] += torch.tensor(biases[:, None])
        for opinion, weight in zip(opinions, weights, strict=True):
            logits[mask].add_(opinion.scores[mask], alpha=weight)
            reliance[opinion.source] += weight if mask == 0 else 0
    return Mix(logits, reliance)


def fit_weights(scores: np.ndarray, codes: np.ndarray, prior: np.ndarray, offset: bool = True) -> np.ndarray:
    """Non-negative weights for opinions x rows x classes `scores`, then a bias for each class.

    They maximise the labels' likelihood under a Gaussian prior that leaves the overall scale fairly free.
    """
    count, rows, classes = scores.shape
    centre = np.concatenate([prior, np.zeros(classes)])
    if not rows:
        return centre
    covariance = np.diag(
        np.concatenate([WEIGHT_SPREAD**2 * (prior + 0.05), np.full(classes, BIAS_SPREAD**2)])
    )
    precision = np.linalg.inv(covariance + TOTAL_SPREAD**2 * np.outer(centre, centre))
    # Opinions assume equal classes, so `offset` allows for how common each is among the labels.
    offsets = np.log(np.bincount(codes, minlength=classes) + 1e-9)[:, None] * offset
    flat, truth = scores.transpose(0, 2, 1).reshape(count, -1), (codes, np.arange(rows))

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (values[:count] @ flat).reshape(classes, rows) + values[count:, None] + offsets
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[truth] -= 1
        pull = precision @ (values - centre)
        loss = np.log(totals).sum() - logits[truth].sum() + pull @ (values - centre) / 2
        return loss, np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)]) + pull

    bounds = [(0, None)] * count + [(None, None)] * classes
    return minimize(objective, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4}).x
