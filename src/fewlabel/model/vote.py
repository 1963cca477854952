"""A vote among the stored points nearest to a row."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from fewlabel.data.features import Matrix
from fewlabel.data.points import squared_norms
from fewlabel.graph.neighbour_lists import Neighbours
from fewlabel.runtime.devices import choose_device
from fewlabel.runtime.tasks import slices

if TYPE_CHECKING:
    from fewlabel.graph.neighbours import Search

BLOCK_ENTRIES = 2**18


@dataclass(frozen=True, eq=False)
class Vote:
    """The mean `probabilities` of the `voters` nearest `points`, the closer weighing more.

    A few thousand centres are scanned before PyTorch would have loaded. Format 1's rows go through the
    neighbour search, with its `probes`, which also breaks ties as it did then.
    """

    points: Matrix
    probabilities: Matrix
    voters: int
    probes: int = 0

    def __call__(self, queries: Matrix, device: str) -> np.ndarray:
        if self.probes:
            return self._search.nearest(queries, self.voters, choose_device(device)).mean(self.probabilities)
        origin = self.points.mean(axis=0)
        points = self.points - origin
        halves, votes = squared_norms(points) / 2, []
        for part in slices(len(queries), max(64, BLOCK_ENTRIES // len(points))):
            asked = queries[part] - origin
            scores = asked @ points.T
            scores -= halves
            nearest, best = _largest(scores, min(self.voters, len(points)))
            distances = np.maximum(squared_norms(asked)[:, None] - 2 * best, 0)
            votes.append(Neighbours(nearest, distances).mean(self.probabilities))
        return np.concatenate(votes, dtype=np.float32)

    @cached_property
    def _search(self) -> Search:
        from fewlabel.graph.neighbours import Search

        return Search(self.points, self.probes)


def _largest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and values of each row's top scores. A few passes of argmax beat NumPy's partition."""
    rows, places, values = np.arange(len(scores)), [], []
    for _ in range(count):
        places.append(scores.argmax(axis=1))
        values.append(scores[rows, places[-1]])
        scores[rows, places[-1]] = -np.inf
    return np.column_stack(places), np.column_stack(values)
