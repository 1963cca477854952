"""Which rows any evidence reaches, and the best guess for the rest."""

import numpy as np

from fewlabel.data.features import Features, zero_rows
from fewlabel.graph import Graph
from fewlabel.methods.base import Problem


def completed(problem: Problem, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All rows' probabilities, with given labels kept; which are supported; and the guess for the rest."""
    given = problem.labels >= 0
    supported = supported_rows(problem.features, problem.graph, given | blanks_are_known(problem))
    guess = _guess(problem, probabilities[supported].mean(axis=0))
    return (
        np.where(given[:, None], problem.one_hot, filled(probabilities, supported, guess)),
        supported,
        guess,
    )


def filled(probabilities: np.ndarray, supported: np.ndarray, guess: np.ndarray) -> np.ndarray:
    known = supported & probabilities.any(axis=1)
    whole = np.where(known[:, None], probabilities.astype(np.float64), guess)
    return whole / whole.sum(axis=1, keepdims=True)


def supported_rows(features: Features | None, graph: Graph | None, known: np.ndarray) -> np.ndarray:
    """Rows that are `known`, have features, or are linked to such a row. `features` covers the last rows."""
    evidence = known.copy()
    if features is not None:
        evidence[-len(features) :] |= ~features.blank
    return evidence if graph is None or evidence.all() else graph.reaches(evidence)


def blanks_are_known(problem: Problem) -> bool:
    """Whether several labelled rows are blank too, so that being blank is itself evidence."""
    return problem.features is not None and int(problem.features.blank[problem.labelled].sum()) > 1


def _guess(problem: Problem, overall: np.ndarray) -> np.ndarray:
    """The classes of labelled rows that are just as bare, with the overall shares counting as two rows."""
    bare = np.ones(problem.size, bool) if problem.features is None else zero_rows(problem.features.matrix)
    if problem.graph is not None:
        bare &= problem.graph.degrees == 0
    counts = problem.one_hot[bare].sum(axis=0) + 2 * (
        overall if problem.class_shares is None else problem.class_shares
    )
    return counts / counts.sum()
