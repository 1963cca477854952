"""One scale for all logits, from signs of how well the fit went. It decides where no label can be held out.

The coefficients are learned across tasks, by `benchmarks/priors`.
"""

import numpy as np
from torch import Tensor

from fewlabel.methods.auto.masks import Masks
from fewlabel.views import priors

SAMPLE = 2000
# With this many held-out labels, they count as much as the signs that need none.
EVEN_LABELS = 6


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
    right = (masks.held_out(logits).argmax(dim=1).numpy() == masks.codes)[masks.scored]
    # With many labels, the mix is its own calibration.
    checked = (1 - unchecked) / (1 + len(right) / 200)
    signs = {
        "checked": 1,
        "surplus": over_chance(right.mean()) - confidence(centred),
        "steady": over_chance(np.mean(codes[1:] == codes[0])) - 0.8,
    }
    return terms | priors.terms("temperature", **{name: checked * own for name, own in signs.items()})


def _explained(points: np.ndarray, codes: np.ndarray, classes: int) -> float:
    """The variance between the predicted classes, over the most that so many clusters could hold."""
    centred = points - points.mean(axis=0)
    members = (codes == np.arange(classes)[:, None]).astype(np.float32)
    between = (np.square(members @ centred).sum(axis=1) / np.maximum(members.sum(axis=1), 1)).sum()
    return min(1.0, float(between / (np.square(centred[:, : classes - 1]).sum() + 1e-12)))
