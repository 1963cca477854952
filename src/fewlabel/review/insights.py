"""The questions that users ask between rounds of labelling. Rows are named by position throughout."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fewlabel.errors import InputError
from fewlabel.evidence.labels import Labels
from fewlabel.graph import Graph
from fewlabel.methods import as_method, method_name
from fewlabel.methods.auto.method import auto_like
from fewlabel.methods.base import Fit, Method, Problem
from fewlabel.model.decision import Labelled
from fewlabel.review import reasons, suspects
from fewlabel.review.evaluation import Evaluation, against_truth, cross_validate
from fewlabel.review.groups import group_codes
from fewlabel.review.population import Fitted
from fewlabel.review.suggestions import POOL, Batch, Cover, next_batch
from fewlabel.views.overview import Overview
from fewlabel.views.views import Views


@dataclass(frozen=True, eq=False)
class Reasons:
    """Two tables of row, label and weight: labelled rows, and direct neighbours as predicted."""

    labelled: pl.DataFrame
    neighbours: pl.DataFrame


@dataclass(frozen=True, eq=False)
class Insights:
    problem: Problem
    labels: Labels
    method: Method
    labelled: Labelled
    fit: Fit
    seed: int

    @property
    def probabilities(self) -> np.ndarray:
        return self.labelled.probabilities

    @property
    def points(self) -> np.ndarray:
        return views_for(self.problem, self.method).points[: self.problem.size]

    @cached_property
    def evaluation(self) -> Evaluation:
        """`evaluate` with its defaults, kept for reuse."""
        return self.evaluate()

    def batch(self, count: int, skip: Sequence[int] = ()) -> Batch:
        """The next rows to label. Those in `skip` are passed over while any other is left."""
        rng = np.random.default_rng([self.seed, len(self.problem.labelled)])
        return next_batch(self.points, self.problem, self.probabilities, count, rng, skip)

    def evaluate(
        self, against: tuple[str | Method, ...] = (), folds: int = 5, groups: Any = None, truth: Any = None
    ) -> Evaluation:
        """Scores by hiding folds of the labels or, given `truth` in the form of y, on the unlabelled rows.

        Rows with the same value in `groups` share a fold, as identical rows always do.
        """
        name = method_name(self.method)
        others: dict[str, Method] = {}
        for method in map(as_method, [against] if isinstance(against, str) else against):
            if method != self.method:
                own = method_name(method)
                others[f"{own} {len(others) + 2}" if own == name or own in others else own] = method
        if truth is not None:
            answers = self._aligned("truth", self.labels.code(truth, unknown=self.problem.classes))
            return against_truth(self._fitted, name, others, answers)
        if folds < 2:
            raise InputError("At least two folds are needed.")
        codes = None if groups is None else self._aligned("groups", group_codes(groups))
        return cross_validate(self._fitted, {name: self.method, **others}, codes, folds)

    def class_shares(self) -> pl.DataFrame:
        """Each labelled class's share of the rows that are of one, with a 90% interval where Auto has one."""
        # Many rows of no class blur the ranks that the intervals rest on.
        blurred = self._fitted.chances(self.problem.classes).mean() > 0.05
        shares, sizes = self._fitted.shares, None if blurred else self.fit.sizes
        low, high = (np.minimum(sizes.low, shares), np.maximum(sizes.high, shares)) if sizes else (None, None)
        return pl.DataFrame(
            {"label": self._names(np.arange(len(shares))), "share": shares, "low": low, "high": high}
        )

    def suspect_labels(self) -> pl.DataFrame:
        """Row, given label, the class that the evidence favours, and its probability; the worst first."""
        held_out = self._held_out
        rows = suspects.suspect_labels(self.problem, held_out)
        beliefs = held_out[np.searchsorted(self.problem.labelled, rows)]
        given, favoured = self._names(self.problem.labels[rows]), self._names(beliefs.argmax(axis=1))
        return pl.DataFrame(
            {"row": rows, "given": given, "favoured": favoured, "probability": beliefs.max(axis=1)}
        )

    def suspect_links(self) -> pl.DataFrame:
        """Source, target, and the probability that they share a class; the worst first."""
        graph = self.problem.graph or Graph.from_edges(np.empty((0, 2)), self.problem.size)
        graph = graph.among_first(self.problem.size)
        pairs, agreement = suspects.suspect_links(graph, self.probabilities)
        return pl.DataFrame({"source": pairs[:, 0], "target": pairs[:, 1], "agreement": agreement})

    def unfamiliar_rows(self) -> pl.DataFrame:
        """Rows unlike anything labelled, with their distance in units of the usual gap between labels."""
        rows, ratios = suspects.unfamiliar_rows(self.points, self.problem.labelled, self._unfamiliar)
        return pl.DataFrame({"row": rows, "distance": ratios})

    def typical_unfamiliar_rows(self, count: int = 3) -> np.ndarray:
        """Each stands for many of the rows that got no label for fitting no class."""
        pool = np.random.default_rng(self.seed).permutation(np.flatnonzero(self._unfamiliar))[: POOL // 3]
        if len(pool) <= count:
            return np.sort(pool)
        return Cover(self.points, pool, self.problem.labelled).picks(np.ones(len(pool)), count)

    @cached_property
    def _fitted(self) -> Fitted:
        return Fitted(self.problem, self.labels.classes, self.labelled, self.fit.novelty, self.seed)

    @property
    def _unfamiliar(self) -> np.ndarray:
        return self.labelled.source == "unfamiliar"

    def why(self, row: int, count: int = 5) -> Reasons:
        """The rows that count most for this row's label, judged by links and likeness."""
        if not 0 <= row < self.problem.size:
            raise InputError(f"There is no row {row}; positions run from 0 to {self.problem.size - 1}.")
        graph = views_for(self.problem, self.method).surroundings
        found = (
            reasons.closest_labels(graph, self.points, self.problem.labelled, row, count),
            reasons.closest_neighbours(graph, row, count, self.problem.size),
        )
        tables = (
            pl.DataFrame(
                {
                    "row": rows,
                    "label": self._names(self.probabilities[rows].argmax(axis=1)),
                    "weight": weights,
                }
            )
            for rows, weights in found
        )
        return Reasons(*tables)

    @cached_property
    def _held_out(self) -> np.ndarray:
        """Auto keeps these from its fit; other methods are fitted again to get them."""
        if self.fit.held_out is not None:
            return self.fit.held_out
        evaluation, beliefs = self.evaluation, self.problem.one_hot.copy()
        beliefs[evaluation.rows] = evaluation.probabilities
        return beliefs[self.problem.labelled]

    def _names(self, codes: np.ndarray) -> pl.Series:
        return pl.Series(self.labels.classes.tolist(), strict=False).gather(codes)

    def _aligned(self, name: str, values: np.ndarray) -> np.ndarray:
        if len(values) != self.problem.size:
            raise InputError(f"{name} has {len(values)} entries, but there are {self.problem.size} rows.")
        return values


def first_batch(problem: Problem, method: Method, count: int, seed: int, skip: Sequence[int] = ()) -> Batch:
    """Rows to label before there is a model: the centres of the largest clusters."""
    points, rng = views_for(problem, method).points[: problem.size], np.random.default_rng(seed)
    return next_batch(points, problem, np.ones((problem.size, 1)), count, rng, skip)


def views_for(problem: Problem, method: Method) -> Views | Overview:
    return auto_like(method).views(problem.all_nodes)
