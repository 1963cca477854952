"""For new rows: a head for their classes, and detectors of novelty. Each is built when it is first needed."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from fewlabel.methods.base import Novelty, Problem
from fewlabel.methods.distillation import distilled
from fewlabel.model.heads import Deferred, LinkVote, Predictor
from fewlabel.model.spaces import Lengths, Space
from fewlabel.views.extent import fit_reach
from fewlabel.views.spaces import fit_spaces
from fewlabel.views.views import Views

# The share of the weight at which a source is worth naming, and keeping in the head.
NOTABLE = 0.02

type Spaces = Callable[[], Sequence[Space | Lengths]]
type Heads = tuple[Predictor, tuple[Predictor, ...]]


def for_views(
    problem: Problem, views: Views, reliance: Counter[str], beliefs: np.ndarray, novelty: Novelty | None
) -> Heads:
    sizes, spaces = views.sizes, list[Space | Lengths](view.space for view in views.features)
    if sizes and sizes.lengths and reliance[sizes.source] > NOTABLE * reliance.total():
        spaces.append(sizes.lengths)
    return _heads(problem, partial(list, spaces), beliefs, novelty)


def for_sample(
    problem: Problem, rows: np.ndarray, width: int, beliefs: np.ndarray, novelty: Novelty | None
) -> Heads:
    """For a large graph, whose views rest on links that new rows may lack."""
    return _heads(problem, partial(_sample_spaces, problem, rows, width), beliefs, novelty)


def _sample_spaces(problem: Problem, rows: np.ndarray, width: int) -> list[Space]:
    sample = problem.dataset.among(rows)
    return sample.once(("spaces", width), lambda: [own.space for own in fit_spaces(sample, width)])


def _heads(problem: Problem, spaces: Spaces, beliefs: np.ndarray, novelty: Novelty | None) -> Heads:
    detectors = [Deferred(partial(_student, problem, spaces, novelty.as_classes))] if novelty else []
    if problem.features and not problem.evidence.closed:
        detectors.append(Deferred(partial(_reach, problem, spaces)))
    return Deferred(partial(_student, problem, spaces, beliefs)), tuple(detectors)


def _student(problem: Problem, spaces: Spaces, beliefs: np.ndarray) -> Predictor:
    return (
        distilled(spaces(), problem.features, problem.graph, beliefs)
        if problem.features
        else LinkVote(beliefs)
    )


def _reach(problem: Problem, spaces: Spaces) -> Predictor:
    assert problem.features is not None
    foremost = max((own for own in spaces() if isinstance(own, Space)), key=lambda own: own.prior)
    return fit_reach(foremost, problem.features)
