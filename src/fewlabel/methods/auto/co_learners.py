"""Learners that study every row's current beliefs, and not only the labels."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import pad

from fewlabel.graph import Graph
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.sparse import Sparse
from fewlabel.methods.auto.masks import Masks, as_columns, from_columns
from fewlabel.methods.linear import linear_scores

SHARPNESS = 5.0
GAUSSIAN_WIDTH = 16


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


class CountMeans:
    """The nearest class mean among all columns of sparse counts, which the principal components cut short.

    A common column counts for less. A row is left out of the means, or its rare words would only echo it.
    """

    def __init__(self, counts: sparse.csr_array) -> None:
        centre = np.asarray(counts.mean(axis=0), np.float32)[:, None]
        weights = (np.abs(centre) + 0.3 * np.abs(centre).mean() + 1e-12) ** -0.5
        self.rows, self.centre, self.weights = Sparse.of(counts), torch.tensor(centre), torch.tensor(weights)
        self.lengths = torch.tensor((counts * counts) @ weights)

    def __call__(self, beliefs: Tensor, masks: Masks) -> Tensor:
        columns = as_columns(beliefs)
        sizes = columns.sum(dim=0) + 1
        shifts = self.rows.transposed @ columns / sizes - self.centre
        slopes, own = shifts * self.weights, columns / sizes
        echoes = self.lengths * (own - own.mean(dim=0) - own.square() / 2)
        intercepts = -(slopes * (shifts / 2 + self.centre)).sum(dim=0)
        return from_columns(self.rows @ slopes + intercepts - echoes, masks)


class Gaussians:
    """Quadratic discriminant analysis on the strongest directions, with the heavy tails of Student's t."""

    def __init__(self, points: np.ndarray) -> None:
        leading = torch.tensor(points[:, :GAUSSIAN_WIDTH])
        leading -= leading.mean(dim=0)
        rows = pad(leading / leading.square().mean().sqrt().clamp_min(1e-9), (0, 1), value=1)
        # Each pair of columns once, so that every class's moments and distances are one product each.
        self.pairs = first, second = tuple(torch.triu_indices(rows.shape[1], rows.shape[1]))
        self.products, self.width = rows[:, first] * rows[:, second], leading.shape[1]

    def __call__(self, beliefs: Tensor, masks: Masks) -> Tensor:
        (first, second), width = self.pairs, self.width
        sums = (beliefs + 1e-9) @ self.products
        moments = sums.new_zeros(*sums.shape[:2], width + 1, width + 1, dtype=torch.float64)
        moments[..., first, second] = moments[..., second, first] = (sums / sums[..., -1:]).double()
        means = moments[..., :-1, -1:]
        covariances = moments[..., :-1, :-1] - means * means.mT
        shrunk = covariances.lerp(covariances.mean(dim=1, keepdim=True), 0.25) + 0.02 * torch.eye(width)
        centring = torch.cat([torch.eye(width).expand_as(shrunk), -means], dim=3)
        forms = (centring.mT @ torch.linalg.solve(shrunk, centring))[..., first, second]
        distances = ((forms * (2 - (first == second).double())).float() @ self.products.T).clamp_min(0)
        return -((distances + 10).log() * (10 + width) + shrunk.slogdet()[1][..., None].float()) / 2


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
