"""Given labels that the rest of the evidence contradicts."""

import numpy as np

from fewlabel.methods.base import Problem

LEAST_MARGIN = 0.5


def suspect_labels(problem: Problem, held_out: np.ndarray | None) -> np.ndarray:
    """Rows where, with the label hidden, another class leads it by `LEAST_MARGIN`; the worst first."""
    if held_out is None:
        return np.empty(0, np.int64)
    given = problem.labels[problem.labelled]
    margins = held_out.max(axis=1) - held_out[np.arange(len(given)), given]
    # Hiding a class's only label leaves nothing that could vouch for it.
    margins[np.bincount(given)[given] < 2] = 0
    order = np.argsort(-margins, kind="stable")
    return problem.labelled[order[margins[order] >= LEAST_MARGIN]]
