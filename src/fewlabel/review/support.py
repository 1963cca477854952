"""Which rows any evidence reaches, the best guess for the rest, and the model that carries both on."""

import numpy as np

from fewlabel.data.features import zero_rows
from fewlabel.encoders.encoder import Encoder
from fewlabel.methods.base import Fit, Problem
from fewlabel.model.calibration import Calibration
from fewlabel.model.links import supported_nodes
from fewlabel.model.model import Model, filled


def completed(problem: Problem, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All rows' probabilities, with given labels kept; which are supported; and the guess for the rest."""
    given = problem.labels >= 0
    blank = ~given if problem.features is None else problem.features.blank
    supported = supported_nodes(~blank | given | _blanks_are_known(problem), problem.graph)[: problem.size]
    guess = _guess(problem, supported.astype(probabilities.dtype) @ probabilities / supported.sum())
    return problem.evidence.clamp(filled(probabilities, supported, guess)), supported, guess


def model_of(
    problem: Problem,
    fit: Fit,
    encoder: Encoder | None,
    classes: np.ndarray,
    probabilities: np.ndarray,
    supported: np.ndarray,
    guess: np.ndarray,
) -> Model:
    """The last three are as `completed` gives them."""
    graph, evidence, calibration = problem.graph, problem.evidence, None
    if fit.held_out is not None:
        predicted = probabilities.max(axis=1)[supported & (problem.labels < 0)]
        confidence = predicted if len(predicted) else fit.held_out.max(axis=1)
        calibration = Calibration.of(confidence, fit.held_out[problem.scored], evidence.codes[problem.scored])
    return Model(
        encoder and encoder.without_rare(),
        fit.predictor,
        classes,
        guess,
        _blanks_are_known(problem),
        problem.size + problem.dataset.outside_nodes,
        None if graph is None else np.flatnonzero(~supported_nodes(supported, graph)),
        calibration,
    )


def _blanks_are_known(problem: Problem) -> bool:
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
        overall if problem.evidence.class_shares is None else problem.evidence.class_shares
    )
    return counts / counts.sum()
