"""Large tables: Auto studies a sample, and labels the rest as it would new rows."""

from dataclasses import replace

import numpy as np

from fewlabel.methods.base import Fit, Method, Problem
from fewlabel.progress import track

MOST_ROWS = 60_000
BATCH = 200_000


def fit_on_sample(method: Method, problem: Problem, seed: int) -> Fit:
    assert problem.features is not None
    rows = _sample(problem, np.random.default_rng(seed))
    sample = replace(
        problem,
        features=problem.features[rows],
        labels=problem.labels[rows],
        validation=None if problem.validation is None else problem.validation[rows],
        suggested=np.flatnonzero(np.isin(rows, problem.suggested)),
    )
    fit = method.fit(sample, seed)
    batches = (
        problem.features[start : start + BATCH] for start in track(range(0, problem.size, BATCH), "Labelling")
    )
    probabilities = np.concatenate([fit.predictor.predict(batch, None, problem.device) for batch in batches])
    # A label outside the sample was hidden from everything.
    held_out = probabilities[problem.labelled]
    held_out[np.isin(problem.labelled, rows)] = fit.held_out
    probabilities[rows] = fit.probabilities
    return replace(fit, probabilities=probabilities, held_out=held_out)


def _sample(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Labels fill up to half of it, with a few of every class first; other rows fill the rest."""
    labelled = rng.permutation(problem.labelled)
    firsts = np.concatenate(
        [labelled[problem.labels[labelled] == code][:10] for code in range(problem.classes)]
    )
    queue = [
        firsts,
        labelled[: MOST_ROWS // 2],
        rng.permutation(np.flatnonzero(problem.labels < 0)),
        labelled,
    ]
    ordered = np.concatenate(queue)
    return np.sort(ordered[np.sort(np.unique(ordered, return_index=True)[1])[:MOST_ROWS]])
