"""Large problems: Auto studies a sample, and labels the rest as it would new rows.

Links cannot be sampled, so they are first turned into features of each row, and afterwards the labels
are spread over all of them for a second opinion.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from fewlabel.data.features import Features
from fewlabel.graph import Graph
from fewlabel.graph.ragged import places_by_key
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.base import Fit, Novelty, Problem
from fewlabel.methods.distillation import MANY_CLASSES
from fewlabel.methods.stacking import fit_weights
from fewlabel.model.heads import Predictor, built, softmax
from fewlabel.runtime.tasks import run_each, slices
from fewlabel.views.overview import overview

# The full panel holds several scores for each row and class, so many classes leave room for fewer rows.
MOST_SCORES, FEWEST_ROWS, FEWEST_LINKED_ROWS = 2_000_000, 15_000, 25_000
MOST_ROWS, MOST_LINKED_ROWS, MOST_EDGES = 60_000, 150_000, 3_000_000
ROWS_A_LABEL, BATCH_SCORES = 10, 2_000_000


def needs_shortlists(problem: Problem) -> bool:
    return problem.classes > MANY_CLASSES and problem.size * problem.classes > MOST_SCORES


def sample_size(problem: Problem) -> int:
    """Few labels gain little from more rows than half of `MOST_ROWS`."""
    labels = len(problem.labelled) + len(problem.evidence.hidden)
    wanted = min(MOST_ROWS, MOST_ROWS // 2 + ROWS_A_LABEL * labels)
    return min(wanted, _room(problem, FEWEST_ROWS))


def is_large(problem: Problem) -> bool:
    if problem.graph is None:
        return problem.size > sample_size(problem)
    return (
        problem.size > min(MOST_LINKED_ROWS, _room(problem, FEWEST_LINKED_ROWS))
        or problem.graph.edge_count > MOST_EDGES
    )


def _room(problem: Problem, fewest: int) -> int:
    return problem.size if needs_shortlists(problem) else max(fewest, MOST_SCORES // max(1, problem.classes))


def sample_rows(problem: Problem) -> np.ndarray:
    """Labels fill up to half of it, with a few of every class first; other rows fill the rest.

    The rows of hidden labels keep their places, so that the folds of an evaluation share the sample's views.
    """
    size, evidence = sample_size(problem), problem.evidence
    order = np.random.default_rng(problem.dataset.seed).permutation(problem.size)
    asked = evidence.labels >= 0
    asked[evidence.hidden] = True
    labelled, others = order[asked[order]], order[~asked[order]][:size]
    firsts = labelled[places_by_key(evidence.labels[labelled]) < min(10, size // (problem.classes + 1))]
    queue = np.concatenate([firsts, labelled[: size // 2], others, labelled])
    return np.sort(queue[np.sort(np.unique(queue, return_index=True)[1])[:size]])


def extended(fit: Fit, problem: Problem, rows: np.ndarray) -> Fit:
    """From a fit on the sample `rows` to all rows."""
    assert fit.held_out is not None
    probabilities, held_out = _extended(fit.predictor, fit.probabilities, fit.held_out, problem, rows)
    if novelty := fit.novelty:
        both = _extended(fit.detectors[0], novelty.as_classes, novelty.labels[:, None], problem, rows)
        novelty = Novelty(*(own[:, 0] for own in both))
    return replace(fit, probabilities=probabilities, held_out=held_out, novelty=novelty)


def _extended(
    head: Predictor, sampled: np.ndarray, sampled_held_out: np.ndarray, problem: Problem, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    assert problem.features is not None
    probabilities, hidden = np.zeros((problem.size, sampled.shape[1]), np.float32), problem.evidence.hidden
    # A fold of an evaluation is asked only about rows that have a label.
    asked = np.union1d(hidden, problem.labelled) if len(hidden) else np.arange(problem.size)
    if len(others := np.setdiff1d(asked, rows, assume_unique=True)):
        parts = [others[part] for part in slices(len(others), BATCH_SCORES // problem.classes)]
        predict = partial(_predict, built(head), problem.features, problem.device)
        for part, own in zip(parts, run_each(predict, parts, "Labelling", sampled), strict=True):
            probabilities[part] = own
    # A label outside the sample was hidden from everything.
    held_out = probabilities[problem.labelled]
    held_out[np.isin(problem.labelled, rows)] = sampled_held_out
    probabilities[rows] = sampled
    return probabilities, held_out


def _predict(head: Predictor, features: Features, device: str, rows: np.ndarray) -> np.ndarray:
    return head.predict(features[rows], None, device)


def with_spread_labels(fit: Fit, problem: Problem, seed: int) -> Fit:
    links, masks = overview(problem.dataset).links, Masks.of(problem, 3, np.random.default_rng(seed))
    assert links is not None and fit.held_out is not None
    # Features cover the long range; without them, labels must travel it.
    task = partial(_spread, links.given, masks, 0.998 if problem.features is None else 0.98, problem.device)
    spread, *folds = run_each(task, range(masks.count), "Spreading the labels", problem)
    held_out = np.stack([spread[masks.rows], *folds])[masks.hidden_in, np.arange(len(masks.rows))]
    # Opinions are mixed as if the classes were equal, so the shares are taken out and put back.
    shares = np.log(fit.probabilities.mean(axis=0) + 1e-6)
    opinions = np.stack([np.log(fit.held_out + 1e-4) - shares, held_out])[:, masks.scored]
    own, linked, *biases = fit_weights(
        opinions, masks.codes[masks.scored], np.array([0.9, 0.3 * links.trust])
    )

    def mixed(probabilities: np.ndarray, scores: np.ndarray) -> np.ndarray:
        logits = np.log(probabilities + 1e-4)
        logits *= own
        logits += scores * np.float32(linked)
        logits += (1 - own) * shares + biases
        return softmax(logits)

    return replace(
        fit, probabilities=mixed(fit.probabilities, spread), held_out=mixed(fit.held_out, held_out)
    )


def _spread(graph: Graph, masks: Masks, keep: float, device: str, mask: int) -> np.ndarray:
    """Rows x classes scores from one mask's labels: of all rows for mask 0, and else of the labelled ones."""
    scores = Diffusion(graph, keep, device)(masks.only(mask))[0].T.numpy()
    return scores[masks.rows] if mask else scores
