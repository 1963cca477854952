"""The pair scorer. Under a sigmoid it is GAM's agreement; normalised over neighbours, DeepLP's weight."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor, nn

Aggregator = Callable[[Tensor, Tensor], Tensor]

AGGREGATORS: dict[str, Aggregator] = {
    "squared-difference": lambda left, right: (left - right).square(),
    "absolute-difference": lambda left, right: (left - right).abs(),
    "product": torch.mul,
    "sum": torch.add,
}


class Gaps(Protocol):
    def __matmul__(self, theta: Tensor, /) -> Tensor: ...


class PairScorer(nn.Module):
    """score = bias + facts . u - gaps . theta, where a pair's gaps are usually (e_i - e_j)^2.

    theta starts at 1, so the first scores are a plain distance. With `positive` they stay a distance.
    """

    def __init__(self, width: int = 0, facts: int = 0, positive: bool = False) -> None:
        super().__init__()
        self.positive = positive
        self.shifts = nn.Parameter(torch.zeros(width))
        self.fact_weights = nn.Parameter(torch.zeros(facts))
        self.bias = nn.Parameter(torch.zeros(()))

    @property
    def theta(self) -> Tensor:
        return self.shifts.exp() if self.positive else 1 + self.shifts

    def forward(self, gaps: Gaps | None = None, facts: Tensor | None = None) -> Tensor:
        score = self.bias if facts is None else self.bias + facts @ self.fact_weights
        return score if gaps is None else score - (gaps @ self.theta[:, None])[:, 0]


def aggregate(
    embeddings: Tensor, pairs: Tensor, aggregator: Aggregator = AGGREGATORS["squared-difference"]
) -> Tensor:
    return aggregator(embeddings.index_select(0, pairs[:, 0]), embeddings.index_select(0, pairs[:, 1]))
