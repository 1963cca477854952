"""Distillation: small students of the fitted rows' probabilities, which hold none of those rows."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse

from fewlabel.data.features import LEAST_ROWS, Features, Matrix, zero_rows
from fewlabel.graph import Graph
from fewlabel.graph.centres import group_means, k_means_groups
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.ragged import places_by_key
from fewlabel.methods.linear import discriminants, least_squares
from fewlabel.methods.stacking import fit_weights
from fewlabel.model.heads import LinkVote, SpaceStudent, Students, log_votes
from fewlabel.model.spaces import Lengths, MetricSpace, Space
from fewlabel.model.vote import Vote
from fewlabel.runtime.devices import one_blas_thread

SAMPLE, ROWS_OF_EACH_CLASS = 30_000, 30
LEAST_FOR_CENTRES, MOST_CENTRES, ROWS_A_CENTRE, VOTERS = 15, 3000, 5, 4
# Among more classes, one masks another in a regression, and a row or centre keeps only its likeliest.
MANY_CLASSES, LEAST_CHANCE = 200, 0.01
# With one draw for each of a few rows, luck would set the weights.
LEAST_DRAWS = 1000
MOST_TESTED, MOST_TESTED_SCORES = 2000, 2_000_000


@one_blas_thread()
def distilled(
    spaces: Sequence[Space | MetricSpace | Lengths],
    features: Features,
    graph: Graph | None,
    probabilities: np.ndarray,
) -> Students:
    """The mix is fitted on rows that the students did not study, labelled by a draw from their beliefs."""
    rng = np.random.default_rng(0)
    rows = _sample(probabilities.argmax(axis=1), rng)
    rows = rows[~zero_rows(probabilities)[rows]]
    beliefs = probabilities[rows].astype(np.float32, copy=False)
    sample = features[rows].without_rare()
    # Each class keeps enough rows for a centre.
    spare = np.flatnonzero(places_by_key(beliefs.argmax(axis=1)) >= LEAST_ROWS)
    tested = spare[: min(len(rows) // 4, MOST_TESTED, MOST_TESTED_SCORES // beliefs.shape[1])]
    studied, count = np.delete(np.arange(len(rows)), tested), len(tested)
    tested = np.tile(tested, max(1, LEAST_DRAWS // max(1, count)))
    drawn = (beliefs[tested].cumsum(axis=1)[:, :-1] < rng.random((len(tested), 1))).sum(axis=1)

    scores, students = [], []
    for space in spaces:
        wide = space.wide(sample)
        compact = space.compact(wide)
        slopes, intercepts = _linear(wide[studied], beliefs[studied])
        vote = _vote(compact[studied], beliefs[studied], rng)
        scores += [wide[tested] @ slopes + intercepts, log_votes(vote(compact[tested], "cpu"))]
        if count > len(rows) / 10:  # Too many rows to go without.
            (slopes, intercepts), vote = _linear(wide, beliefs), _vote(compact, beliefs, rng)
        students.append(SpaceStudent(space, slopes, intercepts, vote))
    alone = _weights(scores, drawn)
    if graph is None:
        return Students(tuple(students), alone)
    around = (
        graph.adjacency[rows[tested]]
        @ probabilities
        / np.maximum(graph.degrees[rows[tested]], 1e-30)[:, None]
    )
    return Students(
        tuple(students), alone, LinkVote(probabilities), _weights([*scores, log_votes(around)], drawn)
    )


def _sample(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random rows, and some more of the classes that those would miss; in random order."""
    order = rng.permutation(len(codes))
    needed = places_by_key(codes[order]) < np.clip(
        SAMPLE // (codes.max() + 1), LEAST_ROWS, ROWS_OF_EACH_CLASS
    )
    return order[needed | (np.arange(len(order)) < SAMPLE)]


def _linear(points: Matrix, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scaled so that a sure row's score is about as large as a vote's."""
    if probabilities.shape[1] > MANY_CLASSES:
        return discriminants(points, probabilities)
    targets = torch.tensor(4 * probabilities)[:, None]
    slopes, intercepts = least_squares(points, targets, torch.ones(len(targets), 1), penalty=1.0)
    return slopes.numpy(), intercepts.numpy()


def _vote(points: np.ndarray, probabilities: np.ndarray, rng: np.random.Generator) -> Vote:
    """Microaggregation: each centre is the mean of several rows of one class.

    A class with too few rows gets the mean of the rows nearest to it.
    """
    codes, size = probabilities.argmax(axis=1), max(ROWS_A_CENTRE, len(points) / MOST_CENTRES)
    if len(points) < LEAST_FOR_CENTRES:
        return Vote(np.zeros_like(points[:1]), np.zeros_like(probabilities[:1]), 1)  # It has no say.
    groups, count = np.empty(len(points), np.int64), 0
    for code in np.unique(codes):
        members = rng.permutation(np.flatnonzero(codes == code))
        groups[members] = count + k_means_groups(
            points[members], int(np.ceil(len(members) / size)), LEAST_ROWS
        )
        count = int(groups[members].max()) + 1
    centres, sizes = group_means(points, groups, count)
    if (small := sizes < LEAST_ROWS).any():
        centres[small] = points[nearest(centres[small], points, LEAST_ROWS).positions].mean(axis=1)
    if probabilities.shape[1] <= MANY_CLASSES:
        return Vote(centres, group_means(probabilities, groups, count)[0], VOTERS)
    cells = np.nonzero(probabilities > LEAST_CHANCE)
    likeliest = sparse.csr_array((probabilities[cells], cells), probabilities.shape)
    return Vote(centres, sparse.csr_array(group_means(likeliest, groups, count)[0]), VOTERS)


def _weights(scores: list[np.ndarray], codes: np.ndarray) -> np.ndarray:
    return fit_weights(np.stack(scores), codes, np.full(len(scores), 1 / len(scores)), offset=False)
