"""What a fit knows of its own precision, overall and in each class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fewlabel.methods.base import Fit, Problem
from fewlabel.methods.distillation import MANY_CLASSES
from fewlabel.model.calibration import CUTS, Calibration
from fewlabel.model.decision import Labelled


def calibrations(
    problem: Problem, fit: Fit, labelled: Labelled
) -> tuple[Calibration | None, tuple[Calibration, ...]]:
    """None and nothing for a method that holds no labels out. Hundreds of classes share the overall one."""
    if fit.held_out is None:
        return None, ()
    held_out, truth = fit.held_out[problem.scored], problem.evidence.codes[problem.scored]
    predicted = labelled.source == "predicted"
    confidence, codes = labelled.confidence[predicted], labelled.probabilities.argmax(axis=1)[predicted]
    if not predicted.any():
        confidence, codes = fit.held_out.max(axis=1), fit.held_out.argmax(axis=1)
    decisions, rows = held_out.argmax(axis=1), max(len(codes), np.count_nonzero(problem.labels < 0))

    def of_class(code: int) -> Calibration:
        own, sizes = decisions == code, fit.sizes
        limit: Callable[..., Any] = np.ones_like
        if sizes and code < problem.classes:
            limit = partial(np.interp, xp=sizes.tops * rows, fp=sizes.precisions[code])
        return Calibration.of(confidence[codes == code], held_out[own], truth[own], CUTS[::4], limit)

    classes = labelled.probabilities.shape[1]
    return Calibration.of(confidence, held_out, truth), tuple(
        map(of_class, range(classes if classes <= MANY_CLASSES else 0))
    )
