"""Loss terms. Each is a mean, so that a mini-batch estimates what the full batch computes."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fewlabel.graph import Graph
from fewlabel.graph.sparse import Sparse
from fewlabel.nn.learner import Penalty, Step, log_softmax, softmax


class Supervision:
    """Cross-entropy against rows x classes `targets`, on the rows where they are not all zero."""

    def __init__(self, targets: np.ndarray, device: str) -> None:
        rows = np.flatnonzero(targets.any(axis=1))
        self.rows = torch.tensor(rows, device=device)
        self.targets = torch.tensor(targets[rows], dtype=torch.float32, device=device)

    def __call__(self, step: Step) -> Tensor:
        rows, targets = step.sample(self.rows, self.targets)
        return -(targets * log_softmax(step.logits(rows))).sum() / len(rows)


@dataclass(frozen=True)
class Entropy:
    """Grandvalet and Bengio: predictions should be confident."""

    weight: float = 0.1

    def __call__(self, step: Step) -> Tensor:
        (rows,) = step.sample(step.inputs.rows)
        logs = log_softmax(step.logits(rows))
        return -self.weight * (logs.exp() * logs).sum() / len(rows)


@dataclass(frozen=True)
class Adversarial:
    """VAT (Miyato et al.): the worst small change to a row should not move its prediction.

    `radius` is a share of the mean row length. Sparse rows are changed only where they have values.
    """

    weight: float = 1.0
    radius: float = 0.1

    def __call__(self, step: Step) -> Tensor:
        (rows,) = step.sample(step.inputs.rows)
        batch = step.batch(rows)
        x = batch.features
        values = x.values if isinstance(x, Sparse) else x

        def divergence(change: Tensor) -> Tensor:
            moved = x.with_values(values + change) if isinstance(x, Sparse) else values + change
            logs = log_softmax(step.network(replace(batch, features=moved))[1])
            return (target * (target.clamp_min(1e-12).log() - logs)).sum() / len(rows)

        # With dropout on, the gradient would follow the mask and not the direction.
        step.network.eval()
        with torch.no_grad():
            target = softmax(step.network(batch)[1])
        radius = self.radius * (values.square().sum() / x.shape[0]).sqrt()
        probe = (0.1 * radius * _unit_rows(torch.randn_like(values), x)).requires_grad_()
        (worst,) = torch.autograd.grad(divergence(probe), probe)
        step.network.train()
        return self.weight * divergence(radius * _unit_rows(worst, x))


def _unit_rows(values: Tensor, like: Tensor | Sparse) -> Tensor:
    if isinstance(like, Sparse):
        lengths = like.with_values(values.square()).row_sums().sqrt()[like.pattern.rows]
    else:
        lengths = torch.linalg.vector_norm(values, dim=tuple(range(1, values.ndim)), keepdim=True)
    return values / lengths.clamp_min(1e-30)


@dataclass(frozen=True)
class PairWeights:
    """The paper's lambdas, for pairs with two, one and no labelled ends."""

    ll: float = 0.0
    lu: float = 1.0
    uu: float = 0.5


def pair_penalties(
    pairs: Graph, agreement: np.ndarray, targets: np.ndarray, weights: PairWeights, hidden: bool, device: str
) -> list[Penalty]:
    """The LL, LU and UU terms: each is the mean of agreement x squared distance over its pairs.

    The distance is between predictions, where a labelled end counts as its row of `targets`;
    with `hidden`, it is between the last hidden layers of both ends.
    """
    labelled = targets.sum(axis=1) > 0
    # A pair's kind and direction come from which ends are labelled, never from how it was listed.
    head_known, tail_known = (labelled[end] for end in pairs.edges.T)
    ends = np.add(head_known, tail_known, dtype=np.int8)
    terms: list[Penalty] = []
    for count, weight in ((2, weights.ll), (1, weights.lu), (0, weights.uu)):
        kind = ends == count
        active = kind & (agreement > 0)
        if weight == 0 or not active.any():
            continue
        chosen, strengths = pairs.edges.compress(active, axis=0), agreement[active] * weight / kind.sum()
        chosen = np.where(head_known[active, None], chosen, chosen[:, ::-1])
        if hidden or count == 0:
            terms.append(_PairDistance(chosen, strengths, hidden, device))
        elif count == 1:
            terms.append(_LabelDistance(chosen, strengths, targets, device))
        else:
            terms.append(
                _LabelDistance(
                    np.vstack([chosen, chosen[:, ::-1]]), np.tile(strengths / 2, 2), targets, device
                )
            )
    return terms


class _PairDistance:
    def __init__(self, pairs: np.ndarray, strengths: np.ndarray, hidden: bool, device: str) -> None:
        self.pairs, self.hidden = torch.tensor(pairs, device=device), hidden
        self.strengths = torch.tensor(strengths * len(pairs), dtype=torch.float32, device=device)

    def __call__(self, step: Step) -> Tensor:
        pairs, strengths = step.sample(self.pairs, self.strengths)
        rows = pairs.T.flatten()
        heads, tails = (step.hidden(rows) if self.hidden else step.probabilities(rows)).chunk(2)
        return (strengths @ (heads - tails).square()).sum() / len(pairs)


class _LabelDistance:
    """The pulls of several labels on a row add up to one pull towards their mean, plus a constant."""

    def __init__(self, pairs: np.ndarray, strengths: np.ndarray, targets: np.ndarray, device: str) -> None:
        rows, owners = np.unique(pairs[:, 1], return_inverse=True)
        totals = np.bincount(owners, strengths)
        means = (
            sparse.coo_array((strengths / totals[owners], (owners, pairs[:, 0])), (len(rows), len(targets)))
            @ targets
        )
        means = means.reshape(len(rows), -1)
        self.rows = torch.tensor(rows, device=device)
        self.means = torch.tensor(means, dtype=torch.float32, device=device)
        self.strengths = torch.tensor(totals * len(rows), dtype=torch.float32, device=device)

    def __call__(self, step: Step) -> Tensor:
        rows, means, strengths = step.sample(self.rows, self.means, self.strengths)
        return (strengths @ (step.probabilities(rows) - means).square()).sum() / len(rows)
