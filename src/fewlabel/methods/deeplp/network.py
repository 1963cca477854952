"""Propagation as a network: T steps that share one learned, normalised weight for each edge."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import nll_loss

from fewlabel.data.features import Features
from fewlabel.evidence.evidence import one_hot
from fewlabel.evidence.folds import can_hide, deal_folds
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.rules import Rule
from fewlabel.graph.sparse import Pattern, Sparse
from fewlabel.methods.deeplp.edges import Edges
from fewlabel.methods.deeplp.metrics import FixedMetric
from fewlabel.nn.pairs import PairScorer

FIRST_SIGN = 0.5


class Propagator(nn.Module):
    """An edge weighs its starting weight times exp(score), and every score starts at zero.

    With `signed`, a second scorer multiplies that by a number from -1 to 1. With `free`, each edge
    has a score of its own.
    """

    def __init__(
        self, edges: Edges, metric: FixedMetric, rule: Rule, depth: int, signed: bool, free: bool, device: str
    ) -> None:
        super().__init__()
        self.metric, self.rule, self.depth, self.device = metric, rule, depth, device
        self.scorer = PairScorer(facts=edges.facts.shape[1])
        self.signer = PairScorer(facts=edges.facts.shape[1]) if signed else None
        self.free = nn.Parameter(torch.zeros(edges.graph.edge_count if free else 1))
        self.sharpness = nn.Parameter(torch.zeros(()))
        self.to(device)

    def use(self, edges: Edges, features: Features | None) -> None:
        """`edges` come from the metric as it is now, so their weights already hold what it has learned."""
        graph = self.graph = edges.graph
        self.start, self.scales, self.facts, self.pairs, self.entry_edges, self.components = (
            torch.tensor(array, device=self.device)
            for array in (
                graph.weights,
                edges.scales,
                edges.facts,
                graph.edges.T.copy(),
                graph.entry_edges,
                graph.components.astype(np.int64),
            )
        )
        self.pattern = Pattern.of(graph.adjacency, self.device)
        if features is not None:
            self.metric.watch(features, graph.edges)
        self.metric.eval()
        with torch.no_grad():
            self.closeness = self.metric()

    def weights(self) -> Tensor:
        return self.weigh(self.start, self.facts, (self.metric() - self.closeness) / self.scales + self.free)

    def weigh(self, start: Tensor, facts: Tensor, moved: Tensor | float = 0.0) -> Tensor:
        weights = start * (self.scorer(facts=facts) + moved).clamp(-25, 25).exp()
        if self.signer is None:
            return weights
        return weights * torch.tanh(FIRST_SIGN + self.signer(facts=facts)) / math.tanh(FIRST_SIGN)

    def forward(self, labels: Tensor) -> Tensor:
        """Rows x masks x classes probabilities from labels of that shape, all masks in one product."""
        weights = self.weights()
        heads, tails = self.pairs
        degrees = weights.new_zeros(len(labels)).index_add(0, self.pairs.flatten(), weights.abs().repeat(2))
        scale = (degrees + 1e-20).rsqrt()
        normalised = weights * scale.index_select(0, heads) * scale.index_select(0, tails)
        matrix = Sparse(self.pattern, normalised.index_select(0, self.entry_edges))
        keep, source = self.rule.system(labels, degrees, self.components)
        keep = keep if isinstance(keep, float) else keep.flatten(1)
        scores = unroll(matrix, keep, source.flatten(1), self.depth).view(labels.shape)
        return self.rule.probabilities(scores, labels, degrees, self.components)

    def drift(self) -> Tensor:
        """The L1 distance from the starting weights, which regularisation pulls towards zero."""
        return self.metric.drift() + self.free.abs().mean() + self.scorer.fact_weights.abs().mean() / 4


def log_beliefs(probabilities: Tensor, sharpness: Tensor | float) -> Tensor:
    """Propagated shares are not calibrated. Without a temperature, the weights would be bent to fix that."""
    return (sharpness * (probabilities + 0.01).log()).log_softmax(dim=-1)


def leave_out_masks(
    labels: np.ndarray, classes: int, leave_out: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows x masks x classes labels with one fold hidden in each mask, and the fold of each labelled row."""
    labelled = np.flatnonzero(labels >= 0)
    count = 4 if leave_out is None else -(-len(labelled) // leave_out)
    folds = deal_folds(labels[labelled], count, rng)
    masks = np.repeat(one_hot(labels, classes)[:, None], count, axis=1)
    masks[labelled, folds] = 0
    return masks, folds


def leave_out_loss(
    network: Propagator, masks: np.ndarray, folds: np.ndarray, labels: np.ndarray
) -> tuple[Tensor, Tensor]:
    """The loss on each label in the mask that hides it, and the accuracy there."""
    labelled = np.flatnonzero(labels >= 0)
    scored = can_hide(labels[labelled])
    truth = torch.tensor(labels[labelled[scored]], device=network.device)
    predicted = network(torch.tensor(masks, device=network.device))[labelled[scored], folds[scored]]
    loss = nll_loss(log_beliefs(predicted, 2 * network.sharpness.exp()), truth, reduction="sum")
    return loss / max(len(truth), 1), (predicted.argmax(dim=1) == truth).sum() / max(len(truth), 1)
