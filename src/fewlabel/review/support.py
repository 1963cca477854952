"""Which rows any evidence reaches, the best guess for the rest, and the model that carries both on."""

from dataclasses import replace

import numpy as np

from fewlabel.data.features import zero_rows
from fewlabel.encoders.encoder import Encoder
from fewlabel.methods.base import Fit, Problem
from fewlabel.model.decision import Labelled, decided
from fewlabel.model.drift import Profile
from fewlabel.model.links import supported_nodes
from fewlabel.model.model import Model, filled
from fewlabel.review.precision import calibrations


def completed(problem: Problem, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All rows' probabilities, with given labels kept; which are supported; and the guess for the rest."""
    given = problem.labels >= 0
    blank = ~given if problem.features is None else problem.features.blank
    supported = supported_nodes(~blank | given | _blanks_are_known(problem), problem.graph)[: problem.size]
    guess = _guess(problem, supported.astype(probabilities.dtype) @ probabilities / supported.sum())
    return problem.evidence.clamp(filled(probabilities, supported, guess)), supported, guess


def concluded(
    problem: Problem, fit: Fit, encoder: Encoder | None, classes: np.ndarray
) -> tuple[Model, Labelled]:
    """The model for new rows, and the result for the fitted ones."""
    graph, evidence = problem.graph, problem.evidence
    probabilities, supported, guess = completed(problem, fit.probabilities)
    novelty = (problem.labels < 0) * (fit.novelty.rows if fit.novelty else np.float32(0))
    labelled = decided(classes, probabilities, novelty, supported, evidence.other)
    labelled = replace(labelled, source=np.where(problem.labels >= 0, "given", labelled.source))
    overall, by_class = calibrations(problem, fit, labelled)
    model = Model(
        encoder and encoder.without_rare(),
        fit.predictor,
        classes,
        guess,
        _blanks_are_known(problem),
        problem.size + problem.dataset.outside_nodes,
        None if graph is None else np.flatnonzero(~supported_nodes(supported, graph)),
        overall,
        fit.detectors,
        evidence.other,
        None if problem.features is None else Profile.of(problem.features),
        by_class,
    )
    return model, labelled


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
    counts = np.bincount(problem.labels[bare], minlength=problem.classes) + 2 * problem.evidence.known_shares(
        overall
    )
    return counts / counts.sum()
