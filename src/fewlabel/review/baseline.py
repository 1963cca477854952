"""The baseline: class-balanced logistic regression or, with links alone, the commonest class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize

from fewlabel.data.features import Matrix, dense
from fewlabel.data.points import as_points
from fewlabel.evidence.folds import hidden_folds
from fewlabel.methods.base import Problem
from fewlabel.model.heads import softmax
from fewlabel.runtime.devices import one_blas_thread

# In units of a row's mean squared length. The middle one serves if no label can be held out.
PENALTIES = (1 / 3, 1 / 30, 1 / 300)
FOLDS, MOST_IN_SPAN, MOST_TO_CHOOSE = 2, 1000, 2000


@dataclass(frozen=True)
class Baseline:
    name: str
    penalty: float = PENALTIES[1]

    @classmethod
    @one_blas_thread()
    def of(cls, problem: Problem, rng: np.random.Generator) -> Self:
        """With the penalty that best predicts held-out labels, by the Brier score with equal classes."""
        if problem.features is None:
            return cls("commonest class")
        some = np.sort(rng.permutation(len(problem.labelled))[:MOST_TO_CHOOSE])
        codes = np.unique(problem.evidence.codes[some], return_inverse=True)[1]
        points, folds = as_points(problem.features[problem.labelled[some]]), hidden_folds(codes, FOLDS, rng)
        errors, weights = np.zeros(len(PENALTIES)), 1 / np.bincount(codes)[codes]
        for hidden in (folds == fold for fold in range(1, folds.max() + 1) if codes.any()):
            for place, own in enumerate(_path(points[~hidden], codes[~hidden], points[hidden], PENALTIES)):
                own[np.arange(len(own)), codes[hidden]] -= 1
                errors[place] += weights[hidden] @ np.square(own).sum(axis=1)
        return cls("logistic regression", PENALTIES[int(errors.argmin()) if errors.any() else 1])

    @one_blas_thread()
    def predict(self, problem: Problem, rows: np.ndarray) -> np.ndarray:
        codes = problem.evidence.codes
        if problem.features is None:
            return np.tile(np.bincount(codes) / len(codes), (len(rows), 1))
        known, asked = (as_points(problem.features[own]) for own in (problem.labelled, rows))
        return next(_path(known, codes, asked, [self.penalty]))


def _path(
    known: Matrix, codes: np.ndarray, asked: Matrix, penalties: Sequence[float]
) -> Iterator[np.ndarray]:
    """The probabilities at each penalty. Each fit starts from the last.

    On so few rows, scikit-learn's checks take several times as long as its solver, which is this one.
    """
    unit = max(float((known * known).sum()), 1e-9) / known.shape[0]
    if len(codes) < min(known.shape[1], MOST_IN_SPAN):
        known, asked = _in_span(known, asked)
    counts, truth = np.bincount(codes), (np.arange(len(codes)), codes)
    weights = 1 / (len(counts) * counts[codes])

    def objective(flat: np.ndarray, strength: float) -> tuple[float, np.ndarray]:
        slopes, intercepts = np.split(flat.reshape(-1, len(counts)), [-1])
        errors = softmax(known @ slopes + intercepts)
        loss = strength / 2 * np.square(slopes).sum() - weights @ np.log(errors[truth] + 1e-300)
        errors[truth] -= 1
        errors *= weights[:, None]
        return loss, np.append(known.T @ errors + strength * slopes, errors.sum(axis=0))

    flat = np.zeros((known.shape[1] + 1) * len(counts))
    for strength in np.multiply(penalties, unit / len(codes)):
        flat = minimize(objective, flat, (strength,), "L-BFGS-B", True, options={"gtol": 1e-3}).x
        slopes, intercepts = np.split(flat.reshape(-1, len(counts)), [-1])
        yield softmax(asked @ slopes + intercepts)


def _in_span(known: Matrix, asked: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The slopes lie in the span of the `known` rows, so these shorter rows give the same model sooner."""
    spread, axes = np.linalg.eigh(dense(known @ known.T).astype(np.float64))
    kept = spread >= 1e-6 * spread[-1]
    roots = np.sqrt(spread[kept] + 1e-30)
    return axes[:, kept] * roots, dense(asked @ known.T) @ (axes[:, kept] / roots)
