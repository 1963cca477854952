"""Labels, links and rows that deserve a second look."""

import numpy as np

from fewlabel.evidence.folds import can_hide
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import nearest
from fewlabel.methods.base import Problem

LEAST_MARGIN = 0.5
MOST_AGREEMENT = 0.1
UNFAMILIAR_RATIO = 1.5


def label_margins(problem: Problem, held_out: np.ndarray) -> np.ndarray:
    """For each labelled row, how far the likeliest other class leads its label when the label is hidden."""
    given = problem.evidence.codes
    own = given[:, None] == np.arange(problem.classes)
    margins = held_out.max(axis=1, where=~own, initial=0) - held_out[own]
    return np.where(can_hide(given), margins, 0)


def suspect_labels(problem: Problem, held_out: np.ndarray | None) -> np.ndarray:
    """Row positions, the worst first. It takes more in a class with few other labels to vouch for one."""
    if held_out is None:
        return np.empty(0, np.int64)
    given = problem.evidence.codes
    margins = label_margins(problem, held_out)
    margins[margins < LEAST_MARGIN + 1 / np.bincount(given)[given]] = 0
    return problem.labelled[_above(margins, LEAST_MARGIN)]


def suspect_links(graph: Graph, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs whose ends very likely differ in class, and their agreement; the worst first."""
    agreement = graph.agreement(probabilities)
    # With many classes, two rows that are merely unknown already agree less than this.
    worst = _above(-agreement, -min(MOST_AGREEMENT, 0.5 / probabilities.shape[1]))
    # Where most links join different classes, doing so is no cause for suspicion.
    worst = worst if 2 * len(worst) < len(agreement) else worst[:0]
    return graph.edges[worst], agreement[worst]


def unfamiliar_rows(
    points: np.ndarray, labelled: np.ndarray, marked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `marked` rows and those much farther from every label than labels are from each other; and by what
    factor."""
    distances = np.sqrt(nearest(points, points[labelled], 2).distances)
    ratios = distances[:, 0] / (np.quantile(distances[labelled, -1], 0.95) or np.inf)
    farthest = _above(ratios + UNFAMILIAR_RATIO * marked, UNFAMILIAR_RATIO)
    return farthest, ratios[farthest]


def _above(values: np.ndarray, least: float) -> np.ndarray:
    order = np.argsort(-values, kind="stable")
    return order[values[order] >= least]
