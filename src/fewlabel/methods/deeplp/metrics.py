"""Learnable distances between rows. Each is a `PairScorer` on squared differences."""

import numpy as np
import torch
from torch import Tensor, nn

from fewlabel.data.features import Features, Matrix
from fewlabel.data.points import as_points, network_input
from fewlabel.graph.sparse import Sparse, to_torch
from fewlabel.model.networks import Embedded
from fewlabel.model.spaces import Euclidean, Metric, Stretched
from fewlabel.nn.backbones import Backbone
from fewlabel.nn.batching import Batcher
from fewlabel.nn.learner import Learner
from fewlabel.nn.pairs import PairScorer, aggregate

EMBEDDING_WIDTH = 16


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
        self.encoder = Learner(backbone, Batcher(network_input(features), None, 0, device), EMBEDDING_WIDTH)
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
        self.batch = Batcher(network_input(features), None, 0, self.device).whole

    def forward(self) -> Tensor:
        gaps = aggregate(self.network(self.batch)[1], self.pairs)
        return self.scorer(torch.cat([self.plain, gaps], dim=1))

    def drift(self) -> Tensor:
        moves = [
            (now - then).abs().mean() for now, then in zip(self.network.parameters(), self.start, strict=True)
        ]
        return (self.scorer.theta - 1).abs().mean() + torch.stack(moves).mean()
