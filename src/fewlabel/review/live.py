"""Beliefs and suggestions that keep up with the labels as they come."""

from collections.abc import Sequence

import numpy as np

from fewlabel.evidence.evidence import Evidence
from fewlabel.graph.neighbours import nearest
from fewlabel.methods.auto import large
from fewlabel.methods.auto.method import auto_like
from fewlabel.methods.auto.quick import QuickAuto
from fewlabel.methods.base import Method, Problem
from fewlabel.review.suggestions import RANDOM_SHARE, Batch, Cover, doubts, open_rows
from fewlabel.runtime.devices import one_blas_thread
from fewlabel.views.dataset import Dataset
from fewlabel.views.overview import overview

VOTERS, POOL = 5, 1500


class LiveBeliefs:
    """Of a large data set, only a sample is updated. Each other row takes the vote of the nearest in it."""

    def __init__(self, dataset: Dataset, method: Method, seed: int) -> None:
        self.plan, self.seed = auto_like(method).plan, seed
        self.problem = Problem(dataset, Evidence(np.full(dataset.size, -1), 0))
        self._study()

    def set(self, evidence: Evidence) -> None:
        self.problem = Problem(self.problem.dataset, evidence)
        if self.voters is not None and self._sample_lacks_labels(evidence):
            self._study()
        self.sampled = self.problem.all_nodes.evidence
        if self.voters is not None:
            self.sampled = self.sampled.moved(self.voters.positions, len(self.studied))
        self.beliefs = self._updated()

    def _sample_lacks_labels(self, evidence: Evidence) -> bool:
        """A stand-in will do for a label outside the sample, unless its class has more there than inside."""
        sides = np.where(np.isin(evidence.labelled, self.studied), 1, -1)
        return len(sides) < len(self.studied) / 2 and bool((np.bincount(evidence.codes, sides) < 0).any())

    @one_blas_thread()
    def _study(self) -> None:
        problem, rng = self.problem.all_nodes, np.random.default_rng(self.seed)
        dataset, self.studied, self.voters = problem.dataset, np.arange(problem.size), None
        if large.is_large(Problem(dataset, Evidence(np.full(problem.size, -1), 0))):
            self.studied, every = large.sample_rows(problem), overview(dataset)
            self.voters = nearest(every.points, every.points[self.studied], VOTERS, dataset.device)
            dataset = (dataset if dataset.graph is None else every.links_as_features).among(self.studied)
        self.quick = QuickAuto(dataset, self.plan, self.seed)
        inside = self.studied < self.problem.size
        others = np.setdiff1d(np.arange(self.problem.size), self.studied, assume_unique=True)
        self.draws = np.concatenate([rng.permutation(self.studied[inside]), rng.permutation(others)])
        self.candidates = rng.permutation(np.flatnonzero(inside))
        self.cover: Cover | None = None
        self.covered = np.empty(0, np.int64)

    @property
    def probabilities(self) -> np.ndarray:
        beliefs = self.beliefs if self.voters is None else self.voters.mean(self.beliefs)
        return self.problem.evidence.clamp(beliefs[: self.problem.size].copy())

    def batch(self, count: int, skip: Sequence[int]) -> Batch:
        """Every fourth label is of a random row, however few are asked for at a time."""
        free = open_rows(self.problem, count, skip)
        count, before = min(count, int(free.sum())), len(self.problem.evidence.labelled)
        draws = self.draws[free[self.draws]]
        drawn = draws[: int(RANDOM_SHARE * (before + count)) - int(RANDOM_SHARE * before)]
        free[drawn] = False
        chosen = self._picks(count - len(drawn), free)
        # Where the sample has run out of rows, more random ones make up the number.
        rest = np.setdiff1d(draws[len(drawn) : 2 * count], chosen, assume_unique=True)
        return Batch(np.concatenate([chosen, drawn, rest])[:count], np.arange(count) >= len(chosen))

    def _picks(self, count: int, free: np.ndarray) -> np.ndarray:
        free = np.append(free, np.zeros(self.problem.dataset.outside_nodes, bool))[self.studied]
        cover = self._cover(self.candidates[free[self.candidates]][: max(POOL, 2 * count)], free)
        unasked = free[cover.pool]
        picks = cover.picks(doubts(self.beliefs[cover.pool]), min(count, int(unasked.sum())), ~unasked)
        return self.studied[picks]

    def _cover(self, pool: np.ndarray, free: np.ndarray) -> Cover:
        """The last one with the new labels taken in, unless most of them are new, some are gone, or half
        of its pool is used up."""
        known, before, cover = self.sampled.labelled, self.covered, self.cover
        new = np.setdiff1d(known, before, assume_unique=True)
        few_added = len(known) - len(before) == len(new) <= len(before)
        if cover is not None and few_added and 2 * free[cover.pool].sum() >= len(pool):
            for row in new:
                cover.add(row)
        else:
            cover = Cover(self.quick.views.points, pool, known)
        self.cover, self.covered = cover, known
        return cover

    def _updated(self) -> np.ndarray:
        if self.problem.evidence.classes < 2:
            return np.ones((len(self.studied), self.problem.evidence.classes), np.float32)
        return self.quick.probabilities(self.sampled)
