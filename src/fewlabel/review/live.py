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
        # Separate orders, or the random rows would use up the pool.
        self.draws, self.candidates = (
            rng.permutation(self.size),
            rng.permutation(np.flatnonzero(self.studied < self.size)),
        )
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

    @property
    def codes(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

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
        drawn = np.concatenate(
            [drawn, np.setdiff1d(draws[len(drawn) : 2 * count], chosen, assume_unique=True)]
        )
        return Batch(np.concatenate([chosen, drawn])[:count], np.arange(count) >= len(chosen))

    def _picks(self, count: int, free: np.ndarray) -> np.ndarray:
        cover, known = self.cover, self.sampled.labelled
        new = np.setdiff1d(known, self.covered, assume_unique=True)
        removed = len(self.covered) + len(new) > len(known)
        candidates = self.candidates[free[self.studied[self.candidates]]][: max(POOL, 2 * count)]
        # The gaps before the first label are a stand-in, and many labels are quicker to take in afresh.
        if (
            cover is None
            or removed
            or len(new) > len(self.covered)
            or 2 * free[self.studied[cover.pool]].sum() < len(candidates)
        ):
            cover = self.cover = Cover(self.quick.views.points, candidates, known)
        else:
            for row in new:
                cover.add(row)
        self.covered, barred = known, ~free[self.studied[cover.pool]]
        return self.studied[
            cover.picks(doubts(self.beliefs[cover.pool]), min(count, int((~barred).sum())), barred)
        ]

    def _updated(self) -> np.ndarray:
        if self.evidence.classes < 2:
            return np.ones((len(self.studied), self.evidence.classes), np.float32)
        return self.quick.probabilities(self.sampled).T.numpy()
