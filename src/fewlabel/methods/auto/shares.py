"""How large each class is. Labels picked class by class do not say, but the unlabelled rows do."""

import numpy as np
import torch
from torch import Tensor

from fewlabel.evidence.evidence import Evidence
from fewlabel.methods.auto.masks import Masks

SAMPLE = 3000


def log_shares(logits: Tensor, masks: Masks, evidence: Evidence | None) -> Tensor:
    """What to add to each class's logits (masks x classes x 1), so that the rows fall into likely shares.

    Unless they are known, shares come from expectation maximisation (Saerens et al.). With few labels
    a class looks large by luck as often as in truth, so they are drawn towards the shares among the labels.
    """
    likelihoods = _likelihoods(logits)
    counts = masks.shown[:, :, masks.fair].sum(dim=2, keepdim=True).clamp_min(1)
    weights = among_labels = counts / counts.sum(dim=1, keepdim=True)
    for _ in range(10):
        weights = _shares(likelihoods, weights) + 0.3 * among_labels
    belief = belief_in_sizes(masks.per_class)
    goal = _shares(likelihoods, weights) ** belief * among_labels ** (1 - belief)
    offsets = _offsets(likelihoods, weights, goal, 10)
    if evidence is None or (known := evidence.class_shares) is None:
        return offsets
    # What a class of known size gives up goes to those that its rows are most like.
    goal, named = (
        torch.tensor(own)[:, None] for own in (np.nan_to_num(known, nan=1).astype(np.float32), known > 0)
    )
    return _offsets(likelihoods, offsets.exp(), goal, 100, named)


def mean_shares(logits: Tensor) -> np.ndarray:
    """With all labels."""
    return _likelihoods(logits[:1])[0].mean(dim=1).numpy()


def offsets_for(logits: Tensor, shares: np.ndarray, movable: np.ndarray) -> Tensor:
    """What to add to the logits of the `movable` classes, for them to have these shares of the rows."""
    goal = torch.tensor(shares, dtype=torch.float32)[None, :, None]
    return _offsets(_likelihoods(logits[:1]), torch.ones_like(goal), goal, 40, torch.tensor(movable)[:, None])


def _likelihoods(logits: Tensor) -> Tensor:
    return logits[:, :, :: logits.shape[2] // SAMPLE + 1].softmax(dim=1) + 1e-12


def _shares(likelihoods: Tensor, weights: Tensor) -> Tensor:
    return weights * (likelihoods / (weights.transpose(1, 2) @ likelihoods)).mean(dim=2, keepdim=True)


def _offsets(
    likelihoods: Tensor, weights: Tensor, goal: Tensor, steps: int, movable: Tensor | int = 1
) -> Tensor:
    """Iterative proportional fitting."""
    for _ in range(steps):
        factors = (goal / _shares(likelihoods, weights)) ** movable
        if factors.log().abs().max() < 0.01:
            break
        weights = weights * factors
        weights = (weights / weights.sum(dim=1, keepdim=True)).clamp_min(1e-12)
    return weights.log()


def belief_in_sizes(labels_a_class: float) -> float:
    return (labels_a_class + 1) / (labels_a_class + 3)
