"""Learners that study every row's current beliefs, and not only the labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fewlabel.graph import Graph
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.sparse import Sparse
from fewlabel.methods.auto.masks import Masks, as_columns, from_columns
from fewlabel.methods.linear import linear_scores

SHARPNESS = 5.0


def sharpened(logits: Tensor, masks: Masks) -> Tensor:
    """The beliefs that they study."""
    spread = (logits - logits.mean(dim=1, keepdim=True)).square().mean(dim=(1, 2), keepdim=True).sqrt()
    return masks.clamped((logits * (SHARPNESS / spread.clamp_min(1e-6))).softmax(dim=1))


@dataclass(frozen=True, eq=False)
class ClassMeans:
    """The nearest class mean, in coordinates where the strong directions are evened out.

    Few labels need the pull of the strongest clusters; with more, that pull would only lead astray.
    """

    points: Tensor
    spread: Tensor

    @classmethod
    def of(cls, points: np.ndarray) -> ClassMeans:
        centred = torch.tensor(points - points.mean(axis=0))
        spread, axes = torch.linalg.eigh((centred.T @ centred).double())
        return cls(centred @ axes.float(), spread.clamp_min(0).float())

    def __call__(self, beliefs: Tensor, masks: Masks) -> Tensor:
        weights = beliefs.flatten(0, 1)
        means = (weights.to(self.points.dtype) @ self.points) / weights.sum(dim=1, keepdim=True).clamp_min(
            1e-6
        )
        slopes = means / (self.spread + self.spread[-masks.classes :].mean() / masks.per_class + 1e-12)
        return from_columns(linear_scores(self.points, slopes, (slopes * means).sum(dim=1) / -2), masks)


class AgreeingLinks:
    """The beliefs a few links away, with every link weighed again by whether its ends seem to agree."""

    def __init__(self, graph: Graph) -> None:
        self.links = Sparse.of(graph.adjacency)

    def __call__(self, beliefs: Tensor, masks: Masks) -> Tensor:
        scores = []
        for own in beliefs.transpose(1, 2).contiguous():
            agreement = self.links.pattern.dots(own.detach(), own.detach())
            links = self.links.with_values(self.links.values * (agreement + 0.3))
            walk = links.with_values(links.values / links.row_sums().index_select(0, links.pattern.rows))
            evened = own * own.mean(dim=0).clamp_min(1e-6).rsqrt()
            scores.append((walk @ unroll(walk, 0.9, evened, steps=5)).T)
        return torch.stack(scores)


class LinkPattern:
    """Which classes link to which. It helps as much where links join different classes in a regular way."""

    def __init__(self, graph: Graph) -> None:
        self.links = Sparse.of(graph.divided(np.sqrt(graph.degrees)))

    def __call__(self, beliefs: Tensor, masks: Masks) -> Tensor:
        around = from_columns(self.links @ as_columns(beliefs), masks)
        counts = beliefs @ around.transpose(1, 2)
        counts += 0.1 * counts.mean(dim=(1, 2), keepdim=True) + 1e-9
        return (counts / counts.sum(dim=2, keepdim=True)).log() @ around
