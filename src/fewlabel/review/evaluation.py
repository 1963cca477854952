"""How accurate a method is, judged by hiding folds of the labels and fitting again from the start."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from fewlabel.data.features import Matrix, dense
from fewlabel.data.points import as_points
from fewlabel.evidence.folds import can_hide, deal_folds
from fewlabel.methods.base import Method, Problem
from fewlabel.methods.outside import fit_rows
from fewlabel.review.groups import hidden_together
from fewlabel.review.intervals import FOLD_WIDENING, Scores, score
from fewlabel.review.support import completed
from fewlabel.runtime.checkpoints import job
from fewlabel.runtime.devices import one_blas_thread
from fewlabel.runtime.tasks import run_each

WIDEST_USEFUL = 0.3
MOST_IN_SPAN = 1000


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`scores` is by method name, the model's own first and the baseline last; it is empty if no label
    could be scored. `rows` were scored, against `truth`; `probabilities` are the model's for them.
    """

    scores: dict[str, Scores]
    rows: np.ndarray
    truth: np.ndarray
    probabilities: np.ndarray
    notes: tuple[str, ...]

    @property
    def too_few(self) -> bool:
        accuracies = [scores.accuracy for scores in self.scores.values()]
        return not accuracies or accuracies[0].high - accuracies[0].low > WIDEST_USEFUL


def cross_validate(
    problem: Problem,
    methods: Mapping[str, Method],
    names: np.ndarray,
    shares: np.ndarray,
    groups: np.ndarray | None,
    folds: int,
    seed: int,
) -> Evaluation:
    """Only labels that no suggestion picked are scored. `shares` are the classes' shares of all rows."""
    labelled, codes = problem.labelled, problem.evidence.codes
    together = hidden_together(problem, groups)
    scored = can_hide(codes, together) & problem.evidence.fair
    notes = []
    if len(missing := np.setdiff1d(np.arange(problem.classes), codes[scored])):
        notes.append(f"Too few labels to score these classes: {', '.join(map(str, names[missing]))}.")
    if suggested := len(problem.evidence.suggested):
        notes.append(f"{suggested:,} suggested labels were used but not scored: they are the hard rows.")
    rows, truth = labelled[scored], codes[scored]
    if not len(rows):
        return Evaluation({}, rows, truth, np.zeros((0, problem.classes)), tuple(notes))

    members, firsts = np.unique(together[scored], return_index=True)
    fold_of = np.full(together.max() + 1, -1)
    fold_of[members] = deal_folds(truth[firsts], folds, np.random.default_rng(seed))
    contenders, hidden_in = _with_baseline(problem, methods), fold_of[together]
    predictions = {own: np.zeros((len(rows), problem.classes)) for own in contenders}
    turns = list(product(range(fold_of.max() + 1), contenders))
    trials = [(contenders[own], labelled[hidden_in == fold]) for fold, own in turns]
    with job((problem, hidden_in), methods, seed):
        results = run_each(partial(_hide_and_predict, problem, seed), trials, "Evaluating", "folds")
        for (fold, own), probabilities in zip(turns, results, strict=True):
            predictions[own][hidden_in[scored] == fold] = probabilities[scored[hidden_in == fold]]

    counts, weights = np.bincount(truth, minlength=problem.classes), np.ones(len(rows))
    if counts.min() == counts.max() >= 3:
        weights = shares[truth] + 1e-6
        notes.append(
            "The labels look picked class by class, so scores weigh each class by its predicted size."
        )
    scores = {
        own: score(truth, p.argmax(axis=1), problem.classes, weights, together[scored], FOLD_WIDENING)
        for own, p in predictions.items()
    }
    return Evaluation(scores, rows, truth, next(iter(predictions.values())), tuple(notes))


def against_truth(
    problem: Problem,
    name: str,
    probabilities: np.ndarray,
    methods: Mapping[str, Method],
    answers: np.ndarray,
    seed: int,
) -> Evaluation:
    """Scores the unlabelled rows that have an answer. The code `problem.classes` is a class with no label."""
    rows = np.flatnonzero((answers >= 0) & (problem.labels < 0))
    truth, notes = answers[rows], []
    if unknown := np.count_nonzero(truth == problem.classes):
        notes.append(f"{unknown:,} answers name classes that have no label, and count as errors.")
    if not len(rows):
        return Evaluation({}, rows, truth, probabilities[rows], ("No answer is for an unlabelled row.",))
    contenders = _with_baseline(problem, methods)
    with job((problem, rows), methods, seed):
        results = run_each(
            partial(_predict, problem, seed, rows), list(contenders.values()), "Evaluating", "methods"
        )
        predictions = {name: probabilities[rows], **dict(zip(contenders, results, strict=True))}
    classes, alone = problem.classes + bool(unknown), np.arange(len(rows))
    scores = {
        own: score(truth, p.argmax(axis=1), classes, np.ones(len(rows)), alone, 1)
        for own, p in predictions.items()
    }
    return Evaluation(scores, rows, truth, probabilities[rows], tuple(notes))


def _with_baseline(problem: Problem, methods: Mapping[str, Method]) -> dict[str, Method | None]:
    """None stands for the baseline."""
    return {**methods, "commonest class" if problem.features is None else "logistic regression": None}


def _hide_and_predict(problem: Problem, seed: int, trial: tuple[Method | None, np.ndarray]) -> np.ndarray:
    method, hidden = trial
    evidence, kept = problem.evidence.hiding(hidden)
    probabilities = np.zeros((len(hidden), problem.classes))
    probabilities[:, kept] = _predict(Problem(problem.dataset, evidence), seed, hidden, method)
    return probabilities


def _predict(problem: Problem, seed: int, rows: np.ndarray, method: Method | None) -> np.ndarray:
    if problem.classes == 1:
        return np.ones((len(rows), 1))
    if method is None:
        return _baseline(problem, rows)
    return completed(problem, fit_rows(method, problem, seed).probabilities)[0][rows]


@one_blas_thread()
def _baseline(problem: Problem, rows: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    codes = problem.evidence.codes
    if problem.features is None:
        return np.tile(np.bincount(codes) / len(codes), (len(rows), 1))
    known, asked = (as_points(problem.features[own]) for own in (problem.labelled, rows))
    # Rows of unit length need a weaker penalty than standardised columns do.
    strength = max(1.0, 30 * known.shape[0] / max(float((known * known).sum()), 1e-9))
    if len(codes) < min(known.shape[1], MOST_IN_SPAN):
        known, asked = _in_span(known, asked)
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "The number of unique classes"
        )  # Few labels a class are the rule here.
        model = LogisticRegression(alpha=1 / strength, max_iter=1000).fit(known, codes)
    return model.predict_proba(asked)


def _in_span(known: Matrix, asked: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The slopes lie in the span of the `known` rows, so these shorter rows give the same model sooner."""
    spread, axes = np.linalg.eigh(dense(known @ known.T).astype(np.float64))
    kept = spread >= 1e-6 * spread[-1]
    roots = np.sqrt(spread[kept] + 1e-30)
    return axes[:, kept] * roots, dense(asked @ known.T) @ (axes[:, kept] / roots)
