"""How accurate a method is, judged by hiding folds of the labels and fitting again from the start."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from scipy.special import chdtrc

from fewlabel.evidence.folds import can_hide, deal_folds
from fewlabel.methods.base import Method, Problem
from fewlabel.methods.outside import fit_rows
from fewlabel.review.baseline import Baseline
from fewlabel.review.groups import hidden_together
from fewlabel.review.intervals import FOLD_WIDENING, Estimate, Sample, Scores
from fewlabel.review.population import Fitted, table_shares, with_rows_of_no_class
from fewlabel.review.support import completed
from fewlabel.runtime.checkpoints import job
from fewlabel.runtime.tasks import run_each

WIDEST_USEFUL, DOMINANT = 0.3, 0.8


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`scores` is by method name, the model's own first and the baseline last; it is empty if no label
    could be scored. `rows` were scored, against `truth`; `probabilities` are the model's for them.

    A blank is right for a row of no class. `among_labelled` is the accuracy on the rows that are not blank,
    if some are. `minority` are the codes of the other classes, where one dominates. `shares` are each
    class's of the whole table and then perhaps that of no class, if answers were checked.
    """

    scores: dict[str, Scores]
    rows: np.ndarray
    truth: np.ndarray
    probabilities: np.ndarray
    notes: tuple[str, ...]
    among_labelled: float | None = None
    minority: tuple[int, ...] = ()
    shares: tuple[Estimate, ...] = ()

    @property
    def too_few(self) -> bool:
        accuracies = [scores.accuracy for scores in self.scores.values()]
        return not accuracies or accuracies[0].high - accuracies[0].low > WIDEST_USEFUL


def cross_validate(
    fitted: Fitted, methods: Mapping[str, Method], groups: np.ndarray | None, folds: int
) -> Evaluation:
    """The first of the `methods` is the model's. Only labels that no suggestion picked are scored."""
    problem, seed = fitted.problem, fitted.seed
    labelled, codes = problem.labelled, problem.evidence.codes
    together = hidden_together(problem, groups)
    scored = can_hide(codes, together) & problem.evidence.fair
    notes = []
    if len(missing := np.setdiff1d(np.arange(problem.classes), codes[scored])):
        notes.append(f"Too few labels to score these classes: {', '.join(map(str, fitted.names[missing]))}.")
    if suggested := len(problem.evidence.suggested):
        notes.append(f"{suggested:,} suggested labels were used but not scored: they are the hard rows.")
    rows, truth = labelled[scored], codes[scored]
    if not len(rows):
        return Evaluation({}, rows, truth, np.zeros((0, problem.classes)), tuple(notes))

    members, firsts = np.unique(together[scored], return_index=True)
    fold_of = np.full(together.max() + 1, -1)
    fold_of[members] = deal_folds(truth[firsts], folds, np.random.default_rng(seed))
    contenders, hidden_in = _contenders(fitted, methods), fold_of[together]
    predictions = {own: np.zeros((len(rows), problem.classes)) for own in contenders}
    turns = list(product(range(fold_of.max() + 1), contenders))
    trials = [(contenders[own], labelled[hidden_in == fold]) for fold, own in turns]
    with job((problem, hidden_in), methods, seed):
        results = run_each(partial(_hide_and_predict, problem, seed), trials, "Evaluating", "folds")
        for (fold, own), probabilities in zip(turns, results, strict=True):
            predictions[own][hidden_in[scored] == fold] = probabilities[scored[hidden_in == fold]]

    counts, shares, weights = np.bincount(truth, minlength=problem.classes), fitted.shares, np.ones(len(rows))
    if _picked_by_class(counts, shares):
        weights = (shares[truth] + 1e-6) / counts[truth]
        notes.append(
            "The labels look picked class by class, so scores weigh each class by its predicted size."
        )
    sample = Sample(truth, weights, together[scored], FOLD_WIDENING)
    decisions = {own: p.argmax(axis=1) for own, p in predictions.items()}
    scores, among_labelled = {own: sample.score(p, problem.classes) for own, p in decisions.items()}, None
    if fitted.novelty and (fitted.decisions == problem.classes).any():
        scores, among_labelled = with_rows_of_no_class(
            fitted, sample, decisions, fitted.novelty.labels[scored] > 0.5
        )
        share = fitted.chances(problem.classes).mean()
        notes.append(
            f"About {share:.0%} of the rows seem to be of no labelled class. "
            "No label can check that, so their part in the scores is the model's own estimate."
        )
    own_probabilities = next(iter(predictions.values()))
    return Evaluation(scores, rows, truth, own_probabilities, tuple(notes), among_labelled, _minority(shares))


def against_truth(
    fitted: Fitted, name: str, methods: Mapping[str, Method], answers: np.ndarray
) -> Evaluation:
    """Scores the unlabelled rows that have an answer. The code `problem.classes` is a class with no label."""
    problem, probabilities = fitted.problem, fitted.labelled.probabilities
    rows = np.flatnonzero((answers >= 0) & (problem.labels < 0))
    truth, decisions, notes = answers[rows], fitted.decisions[rows], []
    if unknown := np.count_nonzero(truth == problem.classes):
        notes.append(f"{unknown:,} answers name classes with no label, so only a blank is right.")
    if not len(rows):
        return Evaluation({}, rows, truth, probabilities[rows], ("No answer is for an unlabelled row.",))
    contenders = _contenders(fitted, methods)
    with job((problem, rows), methods, fitted.seed):
        predict = partial(_predict, problem, fitted.seed, rows)
        results = run_each(predict, list(contenders.values()), "Evaluating", "methods")
        others = {own: p.argmax(axis=1) for own, p in zip(contenders, results, strict=True)}
    named = decisions < problem.classes
    classes = problem.classes + bool(unknown or not named.all())
    sample = Sample(truth, np.ones(len(rows)), np.arange(len(rows)), 1)
    scores = {own: sample.score(p, classes) for own, p in {name: decisions, **others}.items()}
    among_labelled = float(np.mean((decisions == truth)[named])) if named.any() and not named.all() else None
    shares = table_shares(fitted, rows, truth, classes)
    minority = _minority(np.bincount(truth, minlength=classes)[: problem.classes] / len(truth))
    return Evaluation(
        scores, rows, truth, probabilities[rows], tuple(notes), among_labelled, minority, shares
    )


def _picked_by_class(counts: np.ndarray, shares: np.ndarray) -> bool:
    """Whether the counts are all equal, or too far from the shares for a random sample (a G-test)."""
    seen = counts > 0
    surprise = 2 * counts[seen] @ np.log(counts[seen] / counts.sum() / (shares[seen] + 1e-9))
    return bool(
        counts.min() == counts.max() >= 3 or (seen.all() and chdtrc(len(counts) - 1, surprise) < 0.01)
    )


def _minority(shares: np.ndarray) -> tuple[int, ...]:
    return tuple(np.argsort(-shares, kind="stable")[1:].tolist()) if shares.max() >= DOMINANT else ()


def _contenders(fitted: Fitted, methods: Mapping[str, Method]) -> dict[str, Method | Baseline]:
    baseline = Baseline.of(fitted.problem, np.random.default_rng(fitted.seed))
    return {**methods, baseline.name: baseline}


def _hide_and_predict(problem: Problem, seed: int, trial: tuple[Method | Baseline, np.ndarray]) -> np.ndarray:
    method, hidden = trial
    evidence, kept = problem.evidence.hiding(hidden)
    probabilities = np.zeros((len(hidden), problem.classes))
    probabilities[:, kept] = _predict(Problem(problem.dataset, evidence), seed, hidden, method)
    return probabilities


def _predict(problem: Problem, seed: int, rows: np.ndarray, method: Method | Baseline) -> np.ndarray:
    if problem.classes == 1:
        return np.ones((len(rows), 1))
    if isinstance(method, Baseline):
        return method.predict(problem, rows)
    return completed(problem, fit_rows(method, problem, seed).probabilities)[0][rows]
