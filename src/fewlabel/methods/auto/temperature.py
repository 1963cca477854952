"""One scale for all logits, from signs of how well the fit went. It decides where no label can be held out.

The coefficients are learned across tasks, by `benchmarks/priors`.
"""

import numpy as np
import torch
from scipy.special import entr, expit, logsumexp
from torch import Tensor

from fewlabel.graph.centres import group_means
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.shares import mean_shares
from fewlabel.views import priors
from fewlabel.views.views import Views

SAMPLE = 2000
# With this many held-out labels, they count as much as the signs that need none.
EVEN_LABELS = 6
# A cut explains 64% of a normal column's variance and 75% of a uniform one's, so more takes clusters.
CLUSTERED, SIGNAL_ODDS = 0.8, 0.1


def tempered(logits: Tensor, views: Views, masks: Masks, redrawn: float | None) -> Tensor:
    """`redrawn` is the share of rows that keep their class when the labels are drawn again."""
    scale = np.exp(priors.score(temperature_terms(logits, views.points, masks, redrawn)))
    scales = np.where(views.reached(masks.rows), scale, min(scale, 1))
    logits = logits * torch.tensor(scales, dtype=logits.dtype)
    if (signal := chance_of_signal(logits, views, masks)) < 1:
        return torch.lerp(masks.shown.sum(dim=2, keepdim=True).log(), logits, signal)
    return logits


def temperature_terms(
    logits: Tensor, points: np.ndarray, masks: Masks, redrawn: float | None
) -> priors.Terms:
    """Of the logarithm of the scale."""
    rows = slice(None, None, masks.size // SAMPLE + 1)
    sample = logits[:, :, rows]
    centred, codes = sample[0] - sample[0].mean(dim=0), sample.argmax(dim=1).numpy()
    spread = max(float(centred.square().mean().sqrt()), 1e-6)

    def over_chance(share: float) -> float:
        return (share * masks.classes - 1) / (masks.classes - 1)

    def confidence(own: Tensor) -> float:
        return over_chance(float(own.softmax(dim=0).amax(dim=0).mean()))

    def weighed(weight: float, **signs: float) -> priors.Terms:
        return priors.terms("temperature", **{name: weight * own for name, own in signs.items()})

    signs = {
        "spread": -np.log(spread),
        "clusters": _explained(points[rows], codes[0], masks.classes) - 0.8,
        "margin": confidence(3 * centred / spread) - 0.8,
    }
    if redrawn is not None:
        return priors.terms("temperature, one label", base=1, redrawn=over_chance(redrawn) - 0.7, **signs)
    if not masks.scored.any():
        return weighed(1, unchecked=1, **signs)
    right = masks.right(logits)
    # A rare class is no main cluster even where the fit went well, so then the held-out labels decide.
    evenness = np.expm1(entr(mean_shares(logits)).sum()) / (masks.classes - 1)
    unchecked = 1 / (1 + len(right) / EVEN_LABELS)
    # With many labels, the mix is its own calibration.
    checked = (1 - unchecked) / (1 + len(right) / 200)
    return weighed(evenness * unchecked, unchecked=1, **signs) | weighed(
        evenness * checked,
        checked=1,
        surplus=over_chance(right.mean()) - confidence(centred),
        steady=over_chance(np.mean(codes[1:] == codes[0])) - 0.8,
    )


def chance_of_signal(logits: Tensor, views: Views, masks: Masks) -> float:
    """Classes that differ leave clusters or correlated columns. In one cloud of independent columns, labels
    that seem predictable more likely are so by luck, until the held-out ones show otherwise."""
    rows = slice(None, None, masks.size // SAMPLE + 1)
    if views.links or len(views.features) != 1 or (table := views.features[0].plain) is None:
        return 1.0
    table = table[rows]
    if not 1 < table.shape[1] <= len(table) / 10:
        return 1.0
    # The Marchenko-Pastur edge, which the largest eigenvalue of independent columns stays near.
    edge = (1 + (table.shape[1] / len(table)) ** 0.5) ** 2
    if np.linalg.eigvalsh(table.T @ table)[-1] > 1.05 * edge * len(table):
        return 1.0
    # Otsu's criterion: the variance that the best cut of a column explains.
    below, sums = np.arange(1, len(table))[:, None], np.sort(table, axis=0).cumsum(axis=0)[:-1]
    if (np.square(sums) / (below * (len(table) - below))).max() > CLUSTERED:
        return 1.0
    right = masks.right(logits)
    luck, hits, misses = np.bincount(masks.codes).max() / len(masks.codes), right.sum(), (~right).sum()
    accuracies = np.linspace(luck, 1, 200, endpoint=False)
    likelihoods = hits * np.log(accuracies) + misses * np.log1p(-accuracies)
    return float(expit(logsumexp(likelihoods, b=SIGNAL_ODDS / len(accuracies)) - likelihoods[0]))


def _explained(points: np.ndarray, codes: np.ndarray, classes: int) -> float:
    """The variance between the predicted classes, over the most that so many clusters could hold."""
    centred = points - points.mean(axis=0)
    means, sizes = group_means(centred, codes, classes)
    between = sizes @ np.square(means).sum(axis=1)
    return min(1.0, float(between / (np.square(centred[:, : classes - 1]).sum() + 1e-12)))
