"""Learners that propose a few classes for each row.

Each takes sparse rows x classes beliefs and given labels, and returns by how much each proposed class leads
those that it leaves out.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from fewlabel.data.points import unit_rows
from fewlabel.graph import Graph
from fewlabel.graph.neighbour_lists import Neighbours
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.ragged import strongest
from fewlabel.methods.auto.panel import LINKS, Member
from fewlabel.runtime.tasks import slices
from fewlabel.views.feature_view import FeatureView
from fewlabel.views.views import Views

LISTED = 10
# Propagation takes `STEPS` from the labels. It counts a class that it does not bring as the share `FLOOR`.
STEPS, KEEP, FLOOR = 5, 0.8, 0.01
SHRINKAGE = 0.3


def shortlist_panel(views: Views) -> list[Member]:
    # Links share the prior with the features as far as they are trusted.
    share = 0.0 if views.links is None else 0.9 * views.links.trust**0.5 if views.features else 1.0
    members = [
        Member(f"{name} {number}", prior * (1 - share) * view.space.prior, learn, co_trained, view.space.name)
        for number, view in enumerate(views.features)
        for name, prior, learn, co_trained in _feature_learners(view)
    ]
    if links := views.links:
        members.append(
            Member("linked means", share / 2, partial(near_means, links.smoothed), True, links.source)
        )
        members.append(Member("links", share, partial(propagated, links.given), True, LINKS))
    return members


def _feature_learners(view: FeatureView) -> Iterator[tuple[str, float, partial[sparse.csr_array], bool]]:
    words = not isinstance(view.wide, np.ndarray)
    yield "means", 0.3 if words else 1.0, partial(near_means, view.compact), True
    yield "neighbours", 0.15 if words else 0.5, partial(propagated, view.neighbours), True
    if words:  # So many classes differ in their rarer columns, which the principal components leave out.
        yield "centroids", 1.0, partial(near_centroids, view.wide), False


def near_means(points: np.ndarray, beliefs: sparse.csr_array, given: sparse.csr_array) -> sparse.csr_array:
    """Linear discriminant analysis with a shrunken covariance. A row is left out of its own class's mean."""
    sizes = np.maximum(beliefs.sum(axis=0), 1e-6)
    means = beliefs.T @ points / sizes[:, None]
    if (freedom := sizes.sum() - len(sizes)) >= 1:
        within = (points.T * beliefs.sum(axis=1)) @ points - (means.T * sizes) @ means
        spread, axes = np.linalg.eigh(within.astype(np.float64))
        spread = spread.clip(0) / (spread.clip(0).mean() or 1)
        axes = (axes / np.sqrt(spread + SHRINKAGE + len(spread) / freedom)).astype(np.float32)
        points, means = points @ axes, means @ axes
    found = nearest(points, means, LISTED + 1)
    classes = found.positions
    own = beliefs[np.arange(len(points)).repeat(classes.shape[1]), classes.ravel()].reshape(classes.shape)
    others = np.maximum(sizes[classes] - own, 1)
    # A mean of few rows is itself uncertain, which widens its class.
    return _leads(
        Neighbours(classes, found.distances * np.square(sizes[classes] / others) / (1 + 1 / others)),
        len(sizes),
    )


def near_centroids(
    rows: sparse.csr_array, beliefs: sparse.csr_array, given: sparse.csr_array
) -> sparse.csr_array:
    """Rocchio's classifier: the cosine to each class's sum of labelled rows."""
    return _leads(nearest(rows, unit_rows(sparse.csr_array(given.T @ rows)), LISTED + 1), given.shape[1])


def propagated(graph: Graph, beliefs: sparse.csr_array, given: sparse.csr_array) -> sparse.csr_array:
    """Clamped label propagation in which each row keeps only its strongest classes."""
    walk = graph.divided(np.maximum(graph.degrees, 1e-30))
    fading = sparse.diags_array(np.where(np.diff(given.indptr), 0, KEEP).astype(np.float32))
    for _ in range(STEPS if beliefs is given else 1):
        around = sparse.vstack(
            [strongest(walk[part] @ beliefs, LISTED) for part in slices(graph.size, 20_000)], "csr"
        )
        beliefs = given + fading @ around
    around.data = np.log1p(
        around.data / np.repeat(around.sum(axis=1) + 1e-30, np.diff(around.indptr)) / FLOOR
    )
    return around


def _leads(found: Neighbours, classes: int) -> sparse.csr_array:
    """In units of the usual lead of the runner-up, so that weights mean the same for every learner."""
    distances = np.nan_to_num(found.distances, posinf=0)
    leads = distances.max(axis=1, keepdims=True) - distances
    unit = np.median(np.sort(leads, axis=1)[:, max(-2, -leads.shape[1])]) or leads.max() or 1
    kept = leads > 0
    cells = kept.nonzero()[0], found.positions[kept]
    return sparse.csr_array(((2 * leads[kept] / unit).astype(np.float32), cells), (len(leads), classes))
