"""Which rows to label next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from fewlabel.graph.neighbours import nearest
from fewlabel.methods.base import Problem

RANDOM_SHARE = 0.25
POOL = 3000
LEAST_DOUBT = 0.1


@dataclass(frozen=True, eq=False)
class Batch:
    """Row positions, and for each whether it was drawn at random and so can be used to judge the model."""

    rows: np.ndarray
    random: np.ndarray


def next_batch(
    points: np.ndarray,
    problem: Problem,
    probabilities: np.ndarray,
    count: int,
    rng: np.random.Generator,
    skip: Sequence[int] = (),
) -> Batch:
    """Random rows first, so that they are a fair sample; then rows that stand for many doubtful others."""
    labelled = problem.labelled
    unlabelled = rng.permutation(np.flatnonzero(open_rows(problem, count, skip)))
    count = min(count, len(unlabelled))
    drawn, rest = np.split(unlabelled, [round(RANDOM_SHARE * count)])
    pool = rest[: max(POOL, 2 * count)]
    chosen = Cover(points, pool, np.concatenate([labelled, drawn])).picks(
        doubts(probabilities[pool]), count - len(drawn)
    )
    return Batch(np.concatenate([chosen, drawn]), np.arange(count) >= len(chosen))


def open_rows(problem: Problem, count: int, skip: Iterable[int]) -> np.ndarray:
    """A mask of the unlabelled rows: without those in `skip` while any other is left, and without the blank
    ones while `count` others are."""
    free = problem.labels < 0
    for passed_over, least in (list(skip), 1), (problem.dataset.blank, count):
        if (
            len(passed_over)
            and (fresh := free & ~np.isin(np.arange(problem.size), passed_over)).sum() >= least
        ):
            free = fresh
    return free


def doubts(probabilities: np.ndarray) -> np.ndarray:
    """More where the two likeliest classes are close. It is never zero: a row may be of an unseen class."""
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities))
    top = np.partition(probabilities, -2, axis=1)[:, -2:]
    return LEAST_DOUBT + 1 - (top[:, 1] - top[:, 0])


class Cover:
    """Greedy k-medoids: each pick most shortens the weighted distances from rows to their nearest label.

    A cluster far from every label has the most to gain, which is how unlabelled classes get found.
    `savings[i, j]` is how much nearer the pool's row i would be to a label if its row j had one.
    """

    def __init__(self, points: np.ndarray, pool: np.ndarray, known: np.ndarray) -> None:
        self.points, self.pool, self.clients = points, pool, torch.tensor(points[pool[:POOL]])
        distances = torch.cdist(self.clients, torch.tensor(points[pool])).square_()
        if len(known) and len(pool):
            self.gaps = torch.tensor(nearest(self.clients.numpy(), points[known], 1).distances[:, 0])
        else:
            self.gaps = distances.amax(dim=1) if len(pool) else torch.zeros(0)
        self.savings = distances.neg_().add_(self.gaps[:, None]).clamp_min_(0)

    def add(self, row: int) -> None:
        """Takes in a new label."""
        cuts = (self.gaps - (self.clients - torch.tensor(self.points[row])).square_().sum(dim=1)).clamp_min_(
            0
        )
        closer = cuts.nonzero()[:, 0]
        self.savings[closer] = self.savings[closer].sub_(cuts[closer, None]).clamp_min_(0)
        self.gaps -= cuts

    def picks(self, weights: np.ndarray, count: int, barred: np.ndarray | None = None) -> np.ndarray:
        """`weights` and `barred` have an entry for each row of the pool."""
        needs = torch.tensor(weights[:POOL], dtype=torch.float32)
        gains, saved, chosen = needs @ self.savings, torch.zeros(len(needs)), list[int]()
        if barred is not None:
            gains[barred] = -torch.inf
        while len(chosen) < count:
            chosen.append(pick := int(gains.argmax()))
            if len(chosen) == count:
                break
            closer = (self.savings[:, pick] > saved).nonzero()[:, 0]
            own, before, after = self.savings[closer], saved[closer, None], self.savings[closer, pick, None]
            gains -= needs[closer] @ (own.clamp(before, after) - before)
            gains[pick], saved[closer] = -torch.inf, after[:, 0]
        return self.pool[chosen]
