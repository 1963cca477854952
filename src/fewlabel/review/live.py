"""Beliefs and suggestions that keep up with the labels as they come."""

from collections.abc import Sequence

import numpy as np

from fewlabel.evidence.evidence import Evidence
from fewlabel.graph.neighbours import nearest
from fewlabel.methods.auto import Auto, large
from fewlabel.methods.auto.quick import QuickAuto
from fewlabel.methods.base import Method, Problem
from fewlabel.review.suggestions import RANDOM_SHARE, Batch, Cover, doubts
from fewlabel.runtime.devices import one_blas_thread
from fewlabel.views.dataset import Dataset
from fewlabel.views.overview import overview

VOTERS, POOL = 5, 1500


class LiveBeliefs:
    """Of a large data set, only a sample is updated. Each other row takes the vote of the nearest in it."""

    @one_blas_thread()
    def __init__(self, dataset: Dataset, method: Method, seed: int) -> None:
        self.size, whole = dataset.size, dataset.all_nodes
        self.nodes, self.studied, self.voters = whole.size, np.arange(whole.size), None
        bare = Problem(whole, Evidence(np.full(whole.size, -1), 0))
        if large.is_large(bare):
            self.studied, all_rows = large.sample_rows(bare), overview(whole)
            self.voters = nearest(all_rows.points, all_rows.points[self.studied], VOTERS, whole.device)
            whole = (whole if whole.graph is None else all_rows.links_as_features).among(self.studied)
        self.quick = QuickAuto(whole, (method if isinstance(method, Auto) else Auto()).plan, seed)
        rng = np.random.default_rng(seed)
        self.draws = rng.permutation(self.size)
        self.candidates = rng.permutation(np.flatnonzero(self.studied < self.size))
        self.cover: Cover | None = None
        self.covered = np.empty(0, np.int64)

    def set(self, evidence: Evidence) -> None:
        self.evidence, self.sampled = evidence, evidence.grown(self.nodes)
        if self.voters is not None:
            self.sampled = self.sampled.moved(self.voters.positions, len(self.studied))
        self.beliefs = self._updated()

    @property
    def probabilities(self) -> np.ndarray:
        beliefs = self.beliefs if self.voters is None else self.voters.mean(self.beliefs)
        return self.evidence.clamp(beliefs[: self.size].copy())

    def batch(self, count: int, skip: Sequence[int]) -> Batch:
        """Every fourth label is of a random row, however few are asked for at a time."""
        free = self.evidence.labels < 0
        if (fresh := free & ~np.isin(np.arange(self.size), skip)).any():
            free = fresh
        count, before = min(count, int(free.sum())), len(self.evidence.labelled)
        draws = self.draws[free[self.draws]]
        drawn = draws[: int(RANDOM_SHARE * (before + count)) - int(RANDOM_SHARE * before)]
        free[drawn] = False
        chosen = self._picks(count - len(drawn), free)
        # Where the sample has run out of rows, more random ones make up the number.
        rest = np.setdiff1d(draws[len(drawn) : 2 * count], chosen, assume_unique=True)
        return Batch(np.concatenate([chosen, drawn, rest])[:count], np.arange(count) >= len(chosen))

    def _picks(self, count: int, free: np.ndarray) -> np.ndarray:
        free = np.append(free, np.zeros(self.nodes - self.size, bool))[self.studied]
        cover = self._cover(self.candidates[free[self.candidates]][: max(POOL, 2 * count)], free)
        open_rows = free[cover.pool]
        picks = cover.picks(doubts(self.beliefs[cover.pool]), min(count, int(open_rows.sum())), ~open_rows)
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
        if self.evidence.classes < 2:
            return np.ones((len(self.studied), self.evidence.classes), np.float32)
        return self.quick.probabilities(self.sampled)
