"""One scale for all logits, from signs of how well the fit went. It decides where no label can be held out.

The coefficients are learned across tasks, by `benchmarks/priors`.
"""

import numpy as np
from scipy.special import expit, logsumexp
from torch import Tensor

from fewlabel.methods.auto.masks import Masks
from fewlabel.views import priors
from fewlabel.views.views import Views

SAMPLE = 2000
# With this many held-out labels, they count as much as the signs that need none.
EVEN_LABELS = 6
# A cut explains 64% of a normal column's variance and 75% of a uniform one's, so more takes clusters.
CLUSTERED, SIGNAL_ODDS = 0.8, 0.1


def temperature_terms(logits: Tensor, points: np.ndarray, masks: Masks) -> priors.Terms:
    """Of the logarithm of the scale."""
    rows = slice(None, None, masks.size // SAMPLE + 1)
    sample = logits[:, :, rows]
    centred, codes = sample[0] - sample[0].mean(dim=0), sample.argmax(dim=1).numpy()
    spread = max(float(centred.square().mean().sqrt()), 1e-6)

    def over_chance(share: float) -> float:
        return (share * masks.classes - 1) / (masks.classes - 1)

    def confidence(own: Tensor) -> float:
        return over_chance(float(own.softmax(dim=0).amax(dim=0).mean()))

    unchecked = 1 / (1 + masks.scored.sum() / EVEN_LABELS)
    signs = {
        "unchecked": 1,
        "spread": -np.log(spread),
        "clusters": _explained(points[rows], codes[0], masks.classes) - 0.8,
        "margin": confidence(3 * centred / spread) - 0.8,
    }
    terms = priors.terms("temperature", **{name: unchecked * own for name, own in signs.items()})
    if not masks.scored.any():
        return terms
    right = _right(logits, masks)
    # With many labels, the mix is its own calibration.
    checked = (1 - unchecked) / (1 + len(right) / 200)
    signs = {
        "checked": 1,
        "surplus": over_chance(right.mean()) - confidence(centred),
        "steady": over_chance(np.mean(codes[1:] == codes[0])) - 0.8,
    }
    return terms | priors.terms("temperature", **{name: checked * own for name, own in signs.items()})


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
    right = _right(logits, masks)
    luck, hits, misses = np.bincount(masks.codes).max() / len(masks.codes), right.sum(), (~right).sum()
    accuracies = np.linspace(luck, 1, 200, endpoint=False)
    likelihoods = hits * np.log(accuracies) + misses * np.log1p(-accuracies)
    return float(expit(logsumexp(likelihoods, b=SIGNAL_ODDS / len(accuracies)) - likelihoods[0]))


def _right(logits: Tensor, masks: Masks) -> np.ndarray:
    return (masks.held_out(logits).argmax(dim=1).numpy() == masks.codes)[masks.scored]


def _explained(points: np.ndarray, codes: np.ndarray, classes: int) -> float:
    """The variance between the predicted classes, over the most that so many clusters could hold."""
    centred = points - points.mean(axis=0)
    members = (codes == np.arange(classes)[:, None]).astype(np.float32)
    between = (np.square(members @ centred).sum(axis=1) / np.maximum(members.sum(axis=1), 1)).sum()
    return min(1.0, float(between / (np.square(centred[:, : classes - 1]).sum() + 1e-12)))
