"""Large problems: Auto studies a sample, and labels the rest as it would new rows.

Links cannot be sampled, so they are first turned into features of each row, and afterwards the labels
are spread over all of them for a second opinion.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from fewlabel.graph import Graph
from fewlabel.graph.sparse import places_in_groups
from fewlabel.methods.auto.learners import diffusion
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.base import Fit, Method, Problem
from fewlabel.methods.linear import fit_weights
from fewlabel.model.heads import built
from fewlabel.runtime.tasks import run_each, slices
from fewlabel.views.overview import overview

# Auto holds several scores for each row and class, so many classes leave room for fewer rows.
SAMPLE_SCORES, FEWEST_ROWS, MOST_ROWS = 2_000_000, 15_000, 60_000
LINKED_SCORES, FEWEST_LINKED_ROWS, MOST_LINKED_ROWS, MOST_EDGES = 2_000_000, 25_000, 150_000, 3_000_000
BATCH_ROWS = 100_000


def sample_size(problem: Problem) -> int:
    return max(
        int(np.clip(SAMPLE_SCORES // max(1, problem.classes), FEWEST_ROWS, MOST_ROWS)), 10 * problem.classes
    )


def is_large(problem: Problem) -> bool:
    if problem.graph is None:
        return problem.size > sample_size(problem)
    most = np.clip(LINKED_SCORES // max(1, problem.classes), FEWEST_LINKED_ROWS, MOST_LINKED_ROWS)
    return bool(problem.size > most or problem.graph.edge_count > MOST_EDGES)


def sample_rows(problem: Problem) -> np.ndarray:
    """Labels fill up to half of it, with a few of every class first; other rows fill the rest.

    The rows of hidden labels keep their places, so that the folds of an evaluation share the sample's views.
    """
    size, evidence = sample_size(problem), problem.evidence
    order = np.random.default_rng(problem.dataset.seed).permutation(problem.size)
    asked = evidence.labels >= 0
    asked[evidence.hidden] = True
    labelled, others = order[asked[order]], order[~asked[order]][:size]
    by_class = labelled[np.argsort(evidence.labels[labelled], kind="stable")]
    places = places_in_groups(np.bincount(evidence.labels[labelled] + 1))
    queue = np.concatenate([by_class[places < 10], labelled[: size // 2], others, labelled])
    return np.sort(queue[np.sort(np.unique(queue, return_index=True)[1])[:size]])


def fit_on_sample(method: Method, problem: Problem, rows: np.ndarray, seed: int) -> Fit:
    assert problem.features is not None
    fit = method.fit(problem.among(rows), seed)
    parts = slices(problem.size, BATCH_ROWS)
    probabilities = np.empty((problem.size, problem.classes), np.float32)
    predict = partial(built(fit.predictor).predict, links=None, device=problem.device)
    batches = run_each(predict, [problem.features[part] for part in parts], "Labelling", fit.probabilities)
    for part, own in zip(parts, batches, strict=True):
        probabilities[part] = own
    # A label outside the sample was hidden from everything.
    held_out = probabilities[problem.labelled]
    held_out[np.isin(problem.labelled, rows)] = fit.held_out
    probabilities[rows] = fit.probabilities
    return replace(fit, probabilities=probabilities, held_out=held_out)


def with_spread_labels(fit: Fit, problem: Problem, seed: int) -> Fit:
    links, masks = overview(problem.dataset).links, Masks.of(problem, 3, np.random.default_rng(seed))
    assert links is not None and fit.held_out is not None
    task = partial(_spread, links.given, masks, 0.98 if problem.features else 0.998, problem.device)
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
        return softmax(logits, axis=1)

    return replace(
        fit, probabilities=mixed(fit.probabilities, spread), held_out=mixed(fit.held_out, held_out)
    )


def _spread(graph: Graph, masks: Masks, keep: float, device: str, mask: int) -> np.ndarray:
    """Rows x classes scores from one mask's labels: of all rows for mask 0, and else of the labelled ones."""
    scores = diffusion(graph, masks.only(mask), keep, device)[0].T.numpy()
    return scores[masks.rows] if mask else scores
