"""How large each class is. Labels picked class by class do not say, but the unlabelled rows do."""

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
    likelihoods = logits[:, :, :: logits.shape[2] // SAMPLE + 1].softmax(dim=1) + 1e-12
    counts = masks.shown[:, :, masks.fair].sum(dim=2, keepdim=True).clamp_min(1)
    weights = among_labels = counts / counts.sum(dim=1, keepdim=True)

    def shares(weights: Tensor) -> Tensor:
        return weights * (likelihoods / (weights.transpose(1, 2) @ likelihoods)).mean(dim=2, keepdim=True)

    for _ in range(10):
        weights = shares(weights) + 0.3 * among_labels
    belief = belief_in_sizes(masks.per_class)
    goal = shares(weights) ** belief * among_labels ** (1 - belief)
    if known := evidence is not None and evidence.class_shares is not None:
        goal = torch.tensor(evidence.known_shares(goal[..., 0].numpy()))[..., None]
    for _ in range(100 if known else 10):
        weights = weights * goal / shares(weights)
        weights = (weights / weights.sum(dim=1, keepdim=True)).clamp_min(1e-12)
    return weights.log()


def belief_in_sizes(labels_a_class: float) -> float:
    return (labels_a_class + 1) / (labels_a_class + 3)
