"""Which rows any evidence reaches, and the best guess for the rest."""

import numpy as np

from fewlabel.data.features import Features
from fewlabel.graph import Graph
from fewlabel.methods.base import Problem


def supported_rows(features: Features | None, graph: Graph | None, known: np.ndarray) -> np.ndarray:
    """Rows that are `known`, have features, or are linked to such a row. `features` covers the last rows."""
    evidence = known.copy()
    if features is not None:
        matrix = features.matrix
        # Missing values are encoded as zeros; in a lone column, so is a value that equals the mean.
        evidence[-len(features) :] |= ((matrix != 0).sum(axis=1) > 0) | (matrix.shape[1] == 1)
    return evidence if graph is None or evidence.all() else graph.reaches(evidence)


def guess_without_evidence(problem: Problem, supported_probabilities: np.ndarray) -> np.ndarray:
    """The classes of labelled rows that are just as bare, with the overall shares counting as two rows."""
    bare = ~supported_rows(problem.features, None, np.zeros(problem.size, bool))
    if problem.graph is not None:
        bare &= problem.graph.degrees == 0
    overall = supported_probabilities.mean(axis=0) if problem.class_shares is None else problem.class_shares
    counts = problem.one_hot[bare].sum(axis=0) + 2 * overall
    return counts / counts.sum()
