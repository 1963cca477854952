"""From the rows that were checked to the whole table, which may hold rows of no labelled class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewlabel.methods.base import Novelty, Problem
from fewlabel.model.decision import Labelled
from fewlabel.review.intervals import Estimate, Sample, Scores, powered_share

IMPUTED = 2000
NO_CLASS = "(no labelled class)"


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
        sizes = (self._familiar @ self.labelled.probabilities)[: self.problem.classes]
        return sizes / sizes.sum()

    def chances(self, code: int) -> np.ndarray:
        """Each row's, of being of this class, or with the code `problem.classes` of no labelled one."""
        probabilities = self.labelled.probabilities
        if code < self.problem.classes:
            return self._familiar * probabilities[:, code]
        return (1 - self._familiar * (1 - probabilities[:, code:].sum(axis=1))).clip(0)

    @cached_property
    def _familiar(self) -> np.ndarray:
        probabilities = self.labelled.probabilities
        return (self.labelled.confidence / probabilities.max(axis=1)).astype(probabilities.dtype)


def with_rows_of_no_class(
    fitted: Fitted, sample: Sample, decisions: Mapping[str, np.ndarray], blanked: np.ndarray
) -> tuple[dict[str, Scores], float]:
    """The labels stand for the rows that are of some class. Those of none are imputed, by systematic sampling
    in proportion to that chance. They join the labels' groups, since they add nothing to what is known."""
    none, unlabelled = fitted.problem.classes, fitted.problem.labels < 0
    chances = fitted.chances(none)[unlabelled]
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
    problem = fitted.problem
    given, unlabelled = np.bincount(problem.evidence.codes, minlength=classes), problem.labels < 0
    count, chances = int(unlabelled.sum()), map(fitted.chances, range(classes))
    estimates = (
        powered_share(truth == code, own[rows], own[unlabelled].mean(), count)
        for code, own in enumerate(chances)
    )
    return tuple(
        Estimate(*((float(known) + count * value) / problem.size for value in (own.value, own.low, own.high)))
        for known, own in zip(given, estimates, strict=True)
    )
