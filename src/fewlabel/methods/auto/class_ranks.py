"""What the ranks of held-out labels say of each class's size and precision.

Rank all rows by their odds of being of a class. If its own labels all rank in the top 2%, and no other label
does, the class is about that large, whatever its probabilities add up to. The model of the ranks is a
binormal ROC curve, with a posterior over a grid of shares and separations.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import torch
from scipy.special import expit, logit, ndtr
from torch import Tensor

from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.base import ClassSizes
from fewlabel.model.heads import softmax

SAMPLE, SAMPLE_SCORES = 3000, 60_000
# Ranks count from the top, in bins that are even in log-odds.
EDGES = np.concatenate([[0], expit(np.linspace(-7, 5, 49)), [1]])
LOG_ODDS, SEPARATIONS = np.linspace(-7, 7, 113), (0.5, 1, 1.5, 2, 2.5, 3, 3.75, 4.5, 6)
# How far the log-odds of a share may be from the probabilities' own: for an estimate, and for a promise.
LIKELY_SPREAD, POSSIBLE_SPREAD = 0.45, 1.1
# An interval allows this much more, since no class follows the model exactly.
MISFIT = 0.25
# The rarity from which a class may be lowered.
RARE = 0.4


@dataclass(frozen=True, eq=False)
class ClassRanks:
    """Log-likelihoods, classes x shares x separations; and how many of each class's labels were held out."""

    likelihoods: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, logits: Tensor, masks: Masks) -> Self:
        scored, classes = np.flatnonzero(masks.scored), masks.classes
        unlabelled = masks.unlabelled
        sample = unlabelled[:: len(unlabelled) // min(SAMPLE, SAMPLE_SCORES // classes) + 1]
        others = _log_odds(logits[:, :, sample]).numpy()
        others.sort()
        own, folds = _log_odds(masks.held_out(logits)).numpy()[scored], masks.hidden_in[scored]
        below = np.zeros(own.shape)
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            for code, scores in enumerate(own[rows].T):
                below[rows, code] = sum(
                    others[fold, code].searchsorted(scores, side) for side in ("left", "right")
                )
        bins = EDGES.searchsorted(1 - (below + 1) / (2 * len(sample) + 2)) - 1
        counts = np.zeros((classes, 2, len(EDGES) - 1))
        np.add.at(
            counts, (np.arange(classes), 1 * (masks.codes[scored, None] == np.arange(classes)), bins), 1
        )
        densities = _curves()[1]
        likelihoods = counts.reshape(classes, -1) @ densities.reshape(2 * counts.shape[2], -1)
        return cls(likelihoods.reshape(classes, len(LOG_ODDS), -1), held_out_counts(masks))

    def lowered(self, estimate: np.ndarray) -> np.ndarray:
        """The `estimate` was drawn towards the shares among the labels, so a class far below its own there
        may be rarer still. Other classes stay, since for them the ranks add only noise."""
        rarity = rarities(self.counts, estimate)
        spreads = LIKELY_SPREAD * (1 + 2 * rarity) * (self.counts + 1) / (self.counts + 5)
        ranked = expit(self._posterior(estimate, spreads).sum(axis=2) @ LOG_ODDS)
        return estimate * np.minimum(ranked / (estimate + 1e-12), 1) ** np.interp(rarity, (RARE, 1), (0, 1))

    def sizes(self, estimate: np.ndarray, shares: np.ndarray) -> ClassSizes:
        """The intervals hold the `shares` that were settled on."""
        posterior = self._posterior(estimate, np.full(len(estimate), POSSIBLE_SPREAD))
        ends = LOG_ODDS + (LOG_ODDS[1] - LOG_ODDS[0]) / 2
        low, high = np.array(
            [np.interp([0.05, 0.95], own, ends) for own in posterior.sum(axis=2).cumsum(axis=1)]
        ).T
        middle = logit(shares.clip(1e-6, 1 - 1e-6))
        gaps = np.hypot(np.clip([middle - low, high - middle], 0, 1.645 * POSSIBLE_SPREAD), MISFIT)
        precisions = np.tensordot(posterior, _curves()[0], 2)
        precisions[self.counts == 0] = 1
        return ClassSizes(expit(middle - gaps[0]), expit(middle + gaps[1]), EDGES[1:], precisions)

    def _posterior(self, estimate: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        centres = logit(estimate.clip(expit(LOG_ODDS[0]), expit(LOG_ODDS[-1])))
        logs = self.likelihoods - np.square((LOG_ODDS - centres[:, None]) / spreads[:, None])[..., None] / 2
        return softmax(logs.reshape(len(logs), -1)).reshape(logs.shape)


def held_out_counts(masks: Masks) -> np.ndarray:
    return np.bincount(masks.codes[masks.scored], minlength=masks.classes)


def rarities(counts: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """The logarithm of how many times larger each class is among the labels."""
    return np.log((counts + 1e-9) / (counts.sum() + 1) / (estimate + 1e-9)).clip(0, 2)


def _log_odds(logits: Tensor) -> Tensor:
    """Of each class against the rest, along the second axis. The likeliest class's rest is summed apart,
    since 1 - p would round to nothing."""
    total, top = logits.logsumexp(dim=1, keepdim=True), logits.argmax(dim=1, keepdim=True)
    rest = total + torch.log1p(-(logits - total).exp().clamp_max(0.5))
    return logits - rest.scatter(1, top, logits.scatter(1, top, -torch.inf).logsumexp(dim=1, keepdim=True))


@cache
def _curves() -> tuple[np.ndarray, np.ndarray]:
    """Shares x separations x bins: the precision of the rows down to each bin's end. And 2 x bins x shares x
    separations: the log-density of a label's rank, if it is of another class and if of this one."""
    scores, shares = np.linspace(13, -7, 800), expit(LOG_ODDS)
    rest = ndtr(-scores)
    # The class's own scores vary a little more, and a few of its labels are wrong.
    members = [0.98 * ndtr((own - scores) / 1.2) + 0.02 * rest for own in SEPARATIONS]
    found = np.array(
        [[np.interp(EDGES, share * own + (1 - share) * rest, own) for own in members] for share in shares]
    )
    shares = shares[:, None, None]
    chances = (np.diff(found) * shares / np.diff(EDGES)).clip(1e-6, 1 - 1e-4)
    densities = np.log([(1 - chances) / (1 - shares), chances / shares])
    return found[..., 1:] * shares / EDGES[1:], np.ascontiguousarray(densities.transpose(0, 3, 1, 2))
