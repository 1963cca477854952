"""Which rows to label next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from fewlabel.graph.neighbours import nearest

RANDOM_SHARE = 0.25
POOL = 3000


@dataclass(frozen=True, eq=False)
class Batch:
    """Row positions, and for each whether it was drawn at random and so can be used to judge the model."""

    rows: np.ndarray
    random: np.ndarray


def next_batch(
    points: np.ndarray,
    labelled: np.ndarray,
    doubt: np.ndarray,
    count: int,
    rng: np.random.Generator,
    skip: Sequence[int] = (),
) -> Batch:
    """Random rows first, so that they are a fair sample; then rows that stand for many doubtful others."""
    unlabelled = np.setdiff1d(np.arange(len(points)), labelled)
    fresh = unlabelled[~np.isin(unlabelled, skip)]
    unlabelled = rng.permutation(fresh if len(fresh) else unlabelled)
    count = min(count, len(unlabelled))
    drawn, rest = np.split(unlabelled, [round(RANDOM_SHARE * count)])
    pool = rest[: max(POOL, 2 * count)]
    chosen = pool[
        _cover(points[pool], doubt[pool], points[np.concatenate([labelled, drawn])], count - len(drawn))
    ]
    return Batch(np.concatenate([chosen, drawn]), np.arange(count) >= len(chosen))


def _cover(points: np.ndarray, weights: np.ndarray, known: np.ndarray, count: int) -> list[int]:
    """Greedy k-medoids: each pick most shortens the weighted distances from rows to their nearest label.

    A cluster far from every label has the most to gain, which is how unlabelled classes get found.
    """
    if not count:
        return []
    clients = torch.tensor(points[:POOL])
    distances, needs = (
        torch.cdist(torch.tensor(points), clients).square_(),
        torch.tensor(weights[:POOL]).float(),
    )
    gaps = distances.amax(dim=0)
    if len(known):
        gaps = torch.tensor(nearest(points[:POOL], known, 1).distances[:, 0])
    gains, chosen = (gaps - distances).clamp_min_(0) @ needs, []
    for _ in range(count):
        chosen.append(pick := int(gains.argmax()))
        closer = torch.nonzero(distances[pick] < gaps)[:, 0]
        to_closer, before, after = distances[:, closer], gaps[closer], distances[pick, closer]
        gains -= ((before - to_closer).clamp_min_(0) - (after - to_closer).clamp_min_(0)) @ needs[closer]
        gains[pick], gaps[closer] = -torch.inf, after
    return chosen
