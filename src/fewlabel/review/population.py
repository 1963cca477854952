"""From the rows that were checked to the whole table, which may hold rows of no labelled class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewlabel.methods.base import Novelty, Problem
from fewlabel.model.decision import Labelled
from fewlabel.review.intervals import Estimate, Sample, Scores, powered_share

IMPUTED = 2000


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model's result on its own rows. `names` are its classes."""

    problem: Problem
    names: np.ndarray
    labelled: Labelled
    novelty: Novelty | None
    seed: int

    @property
    def decisions(self) -> np.ndarray:
        """Each row's class, where the code `problem.classes` stands for none of the labelled ones."""
        unfamiliar = self.labelled.source == "unfamiliar"
        return np.where(unfamiliar, self.problem.classes, self.labelled.probabilities.argmax(axis=1))

    @property
    def shares(self) -> np.ndarray:
        """Of the labelled classes, among the rows that are of one."""
        sizes = self.chances[:, :-1].sum(axis=0)
        return sizes / sizes.sum()

    @cached_property
    def chances(self) -> np.ndarray:
        """Of each labelled class, and last of none."""
        probabilities, classes = self.labelled.probabilities, self.problem.classes
        known = probabilities[:, :classes] * (self.labelled.confidence / probabilities.max(axis=1))[:, None]
        return np.column_stack([known, (1 - known.sum(axis=1)).clip(0)])


def with_rows_of_no_class(
    fitted: Fitted, sample: Sample, decisions: Mapping[str, np.ndarray], blanked: np.ndarray
) -> tuple[dict[str, Scores], float]:
    """The labels stand for the rows that are of some class. Those of none are imputed, by systematic sampling
    in proportion to that chance. They join the labels' groups, since they add nothing to what is known."""
    none, unlabelled = fitted.problem.classes, fitted.problem.labels < 0
    chances = fitted.chances[unlabelled, -1]
    drawn = chances.cumsum().searchsorted((np.arange(IMPUTED) + 0.5) / IMPUTED * chances.sum())
    imputed = np.flatnonzero(unlabelled)[np.minimum(drawn, len(chances) - 1)]
    share = min(float(chances.mean()), 0.999)
    whole = Sample(
        np.append(sample.truth, np.full(IMPUTED, none)),
        np.append(sample.weights * (1 - share) / sample.weights.sum(), np.full(IMPUTED, share / IMPUTED)),
        np.append(sample.groups, np.resize(sample.groups, IMPUTED)),
        sample.widening,
    )
    # Only the model leaves rows blank. The others give every row a class.
    forced = fitted.labelled.probabilities[imputed, :none].argmax(axis=1)
    extended, own = {name: np.append(p, forced) for name, p in decisions.items()}, next(iter(decisions))
    extended[own] = np.append(np.where(blanked, none, decisions[own]), fitted.decisions[imputed])
    scores = {
        name: replace(whole.score(p, none + 1), confusion=sample.score(p[: len(blanked)], none + 1).confusion)
        for name, p in extended.items()
    }
    named = whole.weights * (extended[own] < none)
    return scores, float(named @ (extended[own] == whole.truth) / (named.sum() or 1))


def table_shares(fitted: Fitted, rows: np.ndarray, truth: np.ndarray, classes: int) -> tuple[Estimate, ...]:
    """The labelled rows are counted, and the others estimated from the answers for `rows`."""
    problem, chances = fitted.problem, fitted.chances
    given, unlabelled = np.bincount(problem.evidence.codes, minlength=classes), problem.labels < 0
    count, means = int(unlabelled.sum()), chances[unlabelled].mean(axis=0)
    estimates = (
        powered_share(truth == code, chances[rows, code], means[code], count) for code in range(classes)
    )
    return tuple(
        Estimate(*((float(known) + count * value) / problem.size for value in (own.value, own.low, own.high)))
        for known, own in zip(given, estimates, strict=True)
    )
