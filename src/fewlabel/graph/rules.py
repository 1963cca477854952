"""The three propagation rules, each as the `keep` and `source` of one recurrence.

All use P = D^-1/2 W D^-1/2. The clamped and Poisson rules are usually written with D^-1 W; multiplying
their scores by D^1/2 gives this symmetric form. Labels are rows x masks x classes, one-hot where known,
so that one sparse product serves many choices of hidden labels.
"""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

TINY = 1e-30


class Rule(Protocol):
    def system(self, labels: Tensor, degrees: Tensor, components: Tensor) -> tuple[Tensor | float, Tensor]:
        """`keep` and `source`."""

    def probabilities(self, scores: Tensor, labels: Tensor, degrees: Tensor, components: Tensor) -> Tensor:
        """Class probabilities from the scores; all zero in a row that nothing reached."""


@dataclass(frozen=True)
class Clamped:
    """Zhu and Ghahramani: labelled rows are fixed, and each other row is the mean of its neighbours."""

    def system(self, labels: Tensor, degrees: Tensor, components: Tensor) -> tuple[Tensor | float, Tensor]:
        keep = (labels.sum(dim=2, keepdim=True) == 0).to(labels.dtype).expand_as(labels)
        return keep, labels * degree_roots(degrees)

    def probabilities(self, scores: Tensor, labels: Tensor, degrees: Tensor, components: Tensor) -> Tensor:
        return _shares(scores)


@dataclass(frozen=True)
class Spread:
    """Zhou et al.: F = (1 - alpha) (I - alpha P)^-1 Y."""

    alpha: float = 0.9

    def system(self, labels: Tensor, degrees: Tensor, components: Tensor) -> tuple[Tensor | float, Tensor]:
        return self.alpha, (1 - self.alpha) * labels

    def probabilities(self, scores: Tensor, labels: Tensor, degrees: Tensor, components: Tensor) -> Tensor:
        return _shares(scores)


@dataclass(frozen=True)
class Sources:
    """Poisson learning (Calder et al.): (D - alpha W) U = Y - mean(Y), in each component by itself.

    The paper's alpha is 1, at which one label in a barely attached cluster can sway all other rows.
    """

    alpha: float = 0.995

    def system(self, labels: Tensor, degrees: Tensor, components: Tensor) -> tuple[Tensor | float, Tensor]:
        return float(self.alpha), centred(labels, component_sums(labels, components)) / degree_roots(degrees)

    def probabilities(self, scores: Tensor, labels: Tensor, degrees: Tensor, components: Tensor) -> Tensor:
        """A softmax of U in units of its spread, over the classes labelled in the row's component."""
        potentials = scores / degree_roots(degrees)
        # U spikes at the labels, so a large row is measured by its own size and a small one by the median.
        squares = potentials.square().mean(dim=2, keepdim=True)
        typical = squares.masked_fill(squares == 0, torch.nan).nanmedian(dim=0).values
        spread = (squares + typical.nan_to_num(1)).sqrt()
        present = component_sums(labels, components) > 0
        # Where the sources cancel to within the solver's error, U says nothing.
        decided = (squares > 1e-10 * squares.amax(dim=0)) | (present.sum(dim=2, keepdim=True) == 1)
        return (potentials / spread).masked_fill(~present, -1e30).softmax(dim=2) * (present & decided)


def centred(values: Tensor, class_sizes: Tensor) -> Tensor:
    """Each row less its total, shared among the classes by their sizes."""
    return values - values.sum(dim=2, keepdim=True) * _shares(class_sizes)


def degree_roots(degrees: Tensor) -> Tensor:
    return torch.where(degrees > 0, degrees, 1).sqrt()[:, None, None]


def _shares(scores: Tensor) -> Tensor:
    # Negative weights give negative scores, which count against a class.
    scores = scores - scores.amin(dim=2, keepdim=True).clamp_max(0)
    return scores / scores.sum(dim=2, keepdim=True).clamp_min(TINY)


def component_sums(values: Tensor, components: Tensor) -> Tensor:
    """For each row, the sum over its component."""
    if not components.any():
        return values.sum(dim=0, keepdim=True)
    components = components.long()
    sums = values.new_zeros(int(components.max()) + 1, *values.shape[1:])
    return sums.index_add_(0, components, values)[components]
