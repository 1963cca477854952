"""Learnable distances between rows. Each is a `PairScorer` on squared differences."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fewlabel.data.features import Features, Matrix
from fewlabel.graph.points import as_points
from fewlabel.graph.sparse import Sparse, to_torch
from fewlabel.methods.network import network_input
from fewlabel.methods.vote import Euclidean, Metric
from fewlabel.nn.backbones import Backbone
from fewlabel.nn.inputs import Inputs
from fewlabel.nn.learner import Learner
from fewlabel.nn.pairs import PairScorer, aggregate
from fewlabel.nn.training import Weights

EMBEDDING_WIDTH = 16


@dataclass(frozen=True, eq=False)
class Stretched:
    """Squared differences count `theta` times in each column."""

    theta: np.ndarray

    def points(self, features: Features) -> Matrix:
        stretched = as_points(features) * np.sqrt(self.theta)
        return stretched if isinstance(stretched, np.ndarray) else sparse.csr_array(stretched)


@dataclass(frozen=True, eq=False)
class Embedded:
    """The features beside a network's embedding of them; `theta` weighs the first, then each of the rest."""

    backbone: Backbone
    weights: Weights
    theta: np.ndarray

    def points(self, features: Features) -> Matrix:
        inputs = Inputs(network_input(features), None, 0, "cpu")
        encoder = Learner.restored(self.backbone, inputs, EMBEDDING_WIDTH, self.weights)
        roots = np.sqrt(self.theta)
        parts = [as_points(features) * roots[0], encoder.outputs().numpy() * roots[1:]]
        return np.hstack(parts) if isinstance(parts[0], np.ndarray) else sparse.hstack(parts, format="csr")


class SquaredDifferences:
    """The pairs x columns matrix of squared differences, as something to multiply by a weight per column.

    Where most pairs of rows are joined, it is never built: the sums come from a Gram matrix.
    """

    def __init__(self, points: Matrix, pairs: np.ndarray, device: str) -> None:
        self.pairs = torch.tensor(pairs, device=device)
        self.by_gram = 8 * len(pairs) > points.shape[0] ** 2
        if not self.by_gram:
            points = (points[pairs[:, 0]] - points[pairs[:, 1]]) ** 2
        self.rows = to_torch(points, device)

    def __matmul__(self, theta: Tensor) -> Tensor:
        if not self.by_gram:
            return self.rows @ theta
        columns = (self.rows.dense() if isinstance(self.rows, Sparse) else self.rows).T
        gram = self.rows @ (theta * columns)
        heads, tails = self.pairs.T
        norms = gram.diagonal().contiguous()
        products = gram.flatten().index_select(0, heads * len(gram) + tails)
        return (norms.index_select(0, heads) + norms.index_select(0, tails) - 2 * products)[:, None]


class FixedMetric(nn.Module):
    """The plain distance, with nothing to learn. The others extend it."""

    def frozen(self) -> Metric:
        return Euclidean()

    def watch(self, features: Features, pairs: np.ndarray) -> None:
        """Fix the pairs that `forward` measures."""

    def forward(self) -> Tensor | float:
        """Minus the squared distance of each pair, up to a term that does not change."""
        return 0.0

    def drift(self) -> Tensor | float:
        """How far it has moved from the plain distance."""
        return 0.0


class ColumnMetric(FixedMetric):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.scorer = PairScorer(columns, positive=True)
        self.anchor: Tensor | float = 1.0

    def start_from(self, theta: np.ndarray) -> None:
        self.anchor = torch.tensor(theta, device=self.scorer.shifts.device)
        self.scorer.shifts.data.copy_(self.anchor.log())

    def frozen(self) -> Stretched:
        return Stretched(self.scorer.theta.detach().cpu().numpy())

    def watch(self, features: Features, pairs: np.ndarray) -> None:
        self.gaps = SquaredDifferences(as_points(features), pairs, str(self.scorer.shifts.device))

    def forward(self) -> Tensor:
        return self.scorer(self.gaps)

    def drift(self) -> Tensor:
        return (self.scorer.theta - self.anchor).abs().mean()


class NeuralMetric(FixedMetric):
    def __init__(self, backbone: Backbone, features: Features, device: str) -> None:
        super().__init__()
        self.backbone, self.device = backbone, device
        self.encoder = Learner(backbone, Inputs(network_input(features), None, 0, device), EMBEDDING_WIDTH)
        self.network = self.encoder.network
        self.scorer = PairScorer(1 + EMBEDDING_WIDTH, positive=True)
        # The embedding starts near zero, so that its random directions stay out of the first distances.
        with torch.no_grad():
            for parameter in list(self.network.parameters())[-2:]:
                parameter.mul_(0.01)
        self.start = [parameter.detach().clone() for parameter in self.network.parameters()]

    def frozen(self) -> Embedded:
        return Embedded(self.backbone, self.encoder.weights(), self.scorer.theta.detach().cpu().numpy())

    def watch(self, features: Features, pairs: np.ndarray) -> None:
        points = as_points(features)
        self.pairs = torch.tensor(pairs, device=self.device)
        self.plain = SquaredDifferences(points, pairs, self.device) @ torch.ones(
            points.shape[1], 1, device=self.device
        )
        self.batch = Inputs(network_input(features), None, 0, self.device).whole

    def forward(self) -> Tensor:
        gaps = aggregate(self.network(self.batch)[1], self.pairs)
        return self.scorer(torch.cat([self.plain, gaps], dim=1))

    def drift(self) -> Tensor:
        moves = [
            (now - then).abs().mean() for now, then in zip(self.network.parameters(), self.start, strict=True)
        ]
        return (self.scorer.theta - 1).abs().mean() + torch.stack(moves).mean()
