"""Distillation: small students of the fitted rows' probabilities, which hold none of those rows."""

from collections.abc import Sequence

import numpy as np
import torch

from fewlabel.data.features import LEAST_ROWS, Features, Matrix, zero_rows
from fewlabel.graph import Graph
from fewlabel.graph.centres import group_means, k_means_groups
from fewlabel.graph.sparse import places_in_groups
from fewlabel.methods.linear import fit_weights, least_squares
from fewlabel.model.heads import LinkVote, SpaceStudent, Students, log_votes
from fewlabel.model.spaces import MetricSpace, Space
from fewlabel.model.vote import Vote

SAMPLE, ROWS_OF_EACH_CLASS = 20_000, 30
MOST_CENTRES, ROWS_A_CENTRE, VOTERS = 3000, 5, 4
# With one draw for each of a few rows, luck would set the weights.
LEAST_DRAWS = 1000
MOST_TESTED_SCORES = 2_000_000


def distilled(
    spaces: Sequence[Space | MetricSpace], features: Features, graph: Graph | None, probabilities: np.ndarray
) -> Students:
    """The mix is fitted on rows that the students did not study, labelled by a draw from their beliefs."""
    rng = np.random.default_rng(0)
    rows = _sample(probabilities.argmax(axis=1), rng)
    rows = rows[~zero_rows(probabilities[rows])]
    beliefs, sample = probabilities[rows].astype(np.float32), features[rows]
    count = min(len(rows) // 4, MOST_TESTED_SCORES // beliefs.shape[1])
    tested, studied = np.split(rng.permutation(len(rows)), [count])
    repeats = max(1, LEAST_DRAWS // max(1, count))
    tested = np.tile(tested, repeats)
    drawn = (beliefs[tested].cumsum(axis=1)[:, :-1] < rng.random((len(tested), 1))).sum(axis=1)

    scores, students = [], []
    for space in spaces:
        wide = space.wide(sample)
        compact = space.compact(wide)
        slopes, intercepts = _linear(wide[studied], beliefs[studied])
        vote = _vote(compact[studied], beliefs[studied], rng)
        scores += [wide[tested] @ slopes + intercepts, log_votes(vote(compact[tested], "cpu"))]
        students.append(SpaceStudent(space, *_linear(wide, beliefs), _vote(compact, beliefs, rng)))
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
    """Random rows, and some more of the classes that those would miss."""
    order = rng.permutation(len(codes))
    by_class = order[np.argsort(codes[order], kind="stable")]
    firsts = places_in_groups(np.bincount(codes)) < min(ROWS_OF_EACH_CLASS, SAMPLE // (codes.max() + 1) + 1)
    return np.union1d(order[:SAMPLE], by_class[firsts])


def _linear(points: Matrix, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scaled so that a sure row's score is about as large as a vote's."""
    targets = torch.tensor(4 * probabilities)
    slopes, intercepts = least_squares(points, targets, torch.ones(len(targets), 1), penalty=1.0)
    return slopes.numpy(), intercepts.numpy()


def _vote(points: np.ndarray, probabilities: np.ndarray, rng: np.random.Generator) -> Vote:
    """Microaggregation: each centre is the mean of several rows of one class."""
    codes, size = probabilities.argmax(axis=1), max(ROWS_A_CENTRE, len(points) / MOST_CENTRES)
    groups, count = np.full(len(points), -1), 0
    for code in np.flatnonzero(np.bincount(codes) >= LEAST_ROWS):
        members = rng.permutation(np.flatnonzero(codes == code))
        groups[members] = count + k_means_groups(
            points[members], int(np.ceil(len(members) / size)), LEAST_ROWS
        )
        count = groups[members].max() + 1
    if not count:  # A single centre that has no say.
        return Vote(np.zeros_like(points[:1]), np.zeros_like(probabilities[:1]), 1)
    kept = groups >= 0
    centres, beliefs = (group_means(own[kept], groups[kept], count)[0] for own in (points, probabilities))
    return Vote(centres, beliefs, VOTERS)


def _weights(scores: list[np.ndarray], codes: np.ndarray) -> np.ndarray:
    return fit_weights(np.stack(scores), codes, np.full(len(scores), 1 / len(scores)), offset=False)
