"""Rows of no labelled class: whether there are any, and which. docs/confidence.md explains it."""

import numpy as np
from scipy.special import expit, logit, ndtri

from fewlabel.data.points import centred_units, unit_rows
from fewlabel.evidence.folds import hidden_folds
from fewlabel.graph import Graph
from fewlabel.graph.centres import group_means, k_means
from fewlabel.graph.exact import closest
from fewlabel.graph.structure import smooth
from fewlabel.methods.auto.coverage import Coverage
from fewlabel.methods.base import Novelty, Problem
from fewlabel.model.heads import softmax
from fewlabel.views.views import Views

FOLDS, FEWEST_ROWS, SAMPLE = 5, 20, 3000
CLUSTERS_A_CLASS, MOST_CLUSTERS, CLUSTER_SHARPNESS = 3, 300, 12
# The log Bayes factor that counts as significant, and the conductance of a clean cut.
LEAST_EVIDENCE, CLEAN_CUT = 1.0, 0.05
MOST_CHANGED = 0.15


def find_novelty(
    problem: Problem, views: Views, shares: np.ndarray, rng: np.random.Generator
) -> Novelty | None:
    """None unless the evidence is significant, or a class for other rows is declared."""
    evidence, graph = problem.evidence, views.surroundings
    known = evidence.codes != evidence.other
    rows, codes = evidence.labelled[known], evidence.codes[known]
    folds = hidden_folds(codes, FOLDS, rng)
    scored = np.flatnonzero((folds > 0) & problem.fair[known])
    judged = (graph.degrees > 0) & (np.arange(problem.size) < problem.dataset.table_rows)
    others = rng.permutation(np.flatnonzero(judged & (problem.labels < 0)))[:SAMPLE]
    if len(others) < FEWEST_ROWS or not (len(scored) or evidence.other is not None):
        return None

    def ranked(
        scores: np.ndarray, among: np.ndarray | slice = slice(None), ties: np.ndarray | float = 0.5
    ) -> np.ndarray:
        """Rows x folds ranks among the unlabelled rows. `ties` says where a row falls among its equals."""
        places = [
            reference.searchsorted(own) * (1 - ties) + (reference.searchsorted(own, "right") + 1) * ties
            for own, reference in zip(scores[among].T, np.sort(scores[others].T), strict=True)
        ]
        return np.column_stack(places).astype(np.float32) / (len(others) + 1)

    def coverage(scores: np.ndarray) -> Coverage:
        # Only with ties broken at random are the ranks even.
        ranks = ranked(scores, rows[scored], rng.random(len(scored)))
        return Coverage.of(ranks[np.arange(len(scored)), folds[scored]], _weights(codes[scored], shares))

    shown = [(folds != fold) | (fold == 0) for fold in range(folds.max() + 1)]
    points = problem.dataset.once((views, "evened"), lambda: _evened(views))
    density = ndtri(ranked(_label_density(graph, rows, codes, shown)))
    # Whole clusters must lack labels. Clear cases also leave the rim of each class without any.
    by_cluster = _cluster_means(
        density, points, others, min(CLUSTERS_A_CLASS * problem.classes, MOST_CLUSTERS)
    )
    if evidence.other is None and coverage(by_cluster).evidence < LEAST_EVIDENCE:
        return None
    cosines = np.column_stack([_nearest_mean(points, rows[own], codes[own], problem.device) for own in shown])
    closeness = ndtri(ranked(cosines)) + _averaged(graph, density) / 2
    chances = _snapped(graph, coverage(closeness).novelty(ranked(closeness))) * judged[:, None]
    hidden_in = np.zeros(len(known), np.int64)
    hidden_in[known] = folds
    return Novelty(chances[:, 0], chances[evidence.labelled, hidden_in])


def with_other(
    problem: Problem, novelty: Novelty, beliefs: np.ndarray, held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the class of other rows has labels, it has two opinions: theirs, and that no other class fits.

    Their log-odds are mixed by how well each mix predicts the held-out labels.
    """
    other, scored, mixes = problem.evidence.other, problem.scored, np.linspace(0, 1, 11)

    def odds(probabilities: np.ndarray, novel: np.ndarray, mix: np.ndarray | float) -> np.ndarray:
        learned, unlike = (logit(own.clip(0.002, 0.998)) for own in (probabilities[:, other], novel))
        return mix * learned + (1 - mix) * unlike

    is_other = problem.evidence.codes[scored] == other
    share = float(novelty.rows.mean())
    weights = _weights(is_other.astype(np.int64), np.array([1 - share, share]))
    margins = odds(held_out[scored], novelty.labels[scored], mixes[:, None]) * np.where(is_other, 1, -1)
    # A few labels cannot show all that the class holds, so the prior leans to the second opinion.
    mix = float(softmax((-np.logaddexp(0, -margins) @ weights - 2 * mixes)[None])[0] @ mixes)

    def mixed(probabilities: np.ndarray, novel: np.ndarray) -> np.ndarray:
        chance, rest = expit(odds(probabilities, novel, mix)), probabilities + 1e-12
        rest[:, other] = 0
        rest *= ((1 - chance) / rest.sum(axis=1))[:, None]
        rest[:, other] = chance
        return rest

    return mixed(beliefs, novelty.rows), mixed(held_out, novelty.labels)


def _weights(codes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Labels picked class by class stand for classes of unequal size, as far as those sizes are known.

    They add up to Kish's effective sample size.
    """
    counts = np.bincount(codes)
    each = len(codes) / max(1, len(np.unique(codes)))
    weights = (shares[codes] / counts[codes] + 1e-9) ** (each / (each + 4))
    return weights * weights.sum() / (weights @ weights or 1)


def _evened(views: Views) -> np.ndarray:
    """Unit rows, smoothed over their surroundings, in which the strongest directions no longer rule."""
    variances = views.points.var(axis=0)
    points = unit_rows(views.points / np.sqrt(variances + 4 * variances.mean() + 1e-12))
    return unit_rows(centred_units(smooth(views.surroundings, points, keep=0.9, steps=10)))


def _label_density(graph: Graph, rows: np.ndarray, codes: np.ndarray, shown: list[np.ndarray]) -> np.ndarray:
    """Rows x folds: personalised PageRank from the labels, over the degree. Each class counts the same."""
    sources, roots = np.zeros((graph.size, len(shown)), np.float32), _roots(graph)
    for fold, own in enumerate(shown):
        sources[rows[own], fold] = 1 / np.bincount(codes[own])[codes[own]]
    return smooth(graph, sources / roots, keep=0.99, steps=20) / roots


def _roots(graph: Graph) -> np.ndarray:
    return np.sqrt(graph.degrees + graph.mean_weight, dtype=np.float32)[:, None]


def _averaged(graph: Graph, scores: np.ndarray) -> np.ndarray:
    sums = smooth(graph, np.column_stack([scores, np.ones(len(scores), np.float32)]), keep=0.85, steps=8)
    return sums[:, :-1] / sums[:, -1:]


def _snapped(graph: Graph, chances: np.ndarray) -> np.ndarray:
    """A few ranks cannot say just where the known classes end, but a gap between the rows can.

    Neighbours are drawn to one side, by mean-field steps. That stands if few edges join the two sides, and
    few rows changed theirs.
    """
    odds, sides = logit(chances.clip(0.01, 0.99)) / 5, chances
    for _ in range(10):
        sides = expit(odds + 4 * _averaged(graph, 2 * sides - 1))
    outside = sides[:, 0] > 0.5
    cut = np.average(np.diff(outside[graph.edges])[:, 0], weights=graph.weights)
    changed = np.mean(outside != (chances[:, 0] > 0.5))
    return sides if cut < CLEAN_CUT * 2 * outside.var() and changed < MOST_CHANGED else chances


def _cluster_means(scores: np.ndarray, points: np.ndarray, sample: np.ndarray, count: int) -> np.ndarray:
    """Each row's scores replaced by those of its soft clusters, which are found among the `sample`."""
    centres = unit_rows(k_means(points[sample], min(count, len(sample)), "cpu")[0])
    members = softmax(CLUSTER_SHARPNESS * points @ centres.T)
    return members @ (members.T @ scores / (members.sum(axis=0) + 1e-12)[:, None])


def _nearest_mean(points: np.ndarray, rows: np.ndarray, codes: np.ndarray, device: str) -> np.ndarray:
    """Each row's cosine to the nearest class mean."""
    means, sizes = group_means(points[rows], codes, codes.max() + 1)
    means = unit_rows(means[sizes > 0])
    return np.einsum("ij,ij->i", points, means[closest(points, means, 1, device)[:, 0]])
