"""The leave-k-out loss."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from fewlabel.methods.base import one_hot
from fewlabel.methods.deeplp.network import Propagator, log_beliefs
from fewlabel.methods.folds import deal_folds


def leave_out_masks(
    labels: np.ndarray, classes: int, leave_out: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows x masks x classes labels with one fold hidden in each mask, and the fold of each labelled row."""
    labelled = np.flatnonzero(labels >= 0)
    count = 4 if leave_out is None else -(-len(labelled) // leave_out)
    folds = deal_folds(labels[labelled], count, rng)
    masks = np.repeat(one_hot(labels, classes)[:, None], count, axis=1)
    masks[labelled, folds] = 0
    return masks, folds


def leave_out_loss(
    network: Propagator, masks: np.ndarray, folds: np.ndarray, labels: np.ndarray
) -> tuple[Tensor, Tensor]:
    """The loss on each label in the mask that hides it, and the accuracy there."""
    labelled = np.flatnonzero(labels >= 0)
    # A class's only label cannot be recovered from the others.
    scored = np.bincount(labels[labelled])[labels[labelled]] > 1
    truth = torch.tensor(labels[labelled[scored]], device=network.device)
    predicted = network(torch.tensor(masks, device=network.device))[labelled[scored], folds[scored]]
    loss = nll_loss(log_beliefs(predicted, 2 * network.sharpness.exp()), truth, reduction="sum")
    return loss / max(len(truth), 1), (predicted.argmax(dim=1) == truth).sum() / max(len(truth), 1)
