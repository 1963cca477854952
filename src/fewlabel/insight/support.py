"""Which rows any evidence reaches, and the best guess for the rest."""

import numpy as np

from fewlabel.data.features import zero_rows
from fewlabel.graph import Graph
from fewlabel.methods.base import Problem, one_hot


def completed(problem: Problem, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All rows' probabilities, with given labels kept; which are supported; and the guess for the rest."""
    given = problem.labels >= 0
    blank = ~given if problem.features is None else problem.features.blank
    supported = supported_nodes(~blank | given | blanks_are_known(problem), problem.graph)[: problem.size]
    guess = _guess(problem, supported.astype(probabilities.dtype) @ probabilities / supported.sum())
    whole = filled(probabilities, supported, guess)
    whole[given] = one_hot(problem.labels[given], problem.classes)
    return whole, supported, guess


def filled(probabilities: np.ndarray, supported: np.ndarray, guess: np.ndarray) -> np.ndarray:
    whole = probabilities.astype(np.float64, order="C")
    whole[~supported | zero_rows(whole)] = guess
    whole /= np.einsum("ij->i", whole)[:, None]
    return whole


def supported_nodes(evidence: np.ndarray, graph: Graph | None) -> np.ndarray:
    """Nodes that are linked to one with `evidence` of its own. That covers the graph's first nodes."""
    if graph is None or (evidence.all() and len(evidence) == graph.size):
        return evidence
    return graph.reaches(np.flatnonzero(evidence))


def blanks_are_known(problem: Problem) -> bool:
    """Whether several labelled rows are blank too, so that being blank is itself evidence."""
    return problem.features is not None and int(problem.features.blank[problem.labelled].sum()) > 1


def _guess(problem: Problem, overall: np.ndarray) -> np.ndarray:
    """The classes of labelled rows that are just as bare, with the overall shares counting as two rows."""
    bare = problem.labelled
    if problem.graph is not None:
        bare = bare[problem.graph.degrees[bare] == 0]
    if problem.features is not None and len(bare):
        bare = bare[zero_rows(problem.features[bare].matrix)]
    counts = np.bincount(problem.labels[bare], minlength=problem.classes) + 2 * (
        overall if problem.class_shares is None else problem.class_shares
    )
    return counts / counts.sum()
