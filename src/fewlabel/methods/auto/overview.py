"""What can be said of every row of a large problem in linear time, with no search for neighbours."""

from dataclasses import dataclass

import numpy as np

from fewlabel.data.features import Features
from fewlabel.graph.points import unit_rows
from fewlabel.graph.reduce import principal_axes
from fewlabel.methods.auto.rescaling import SAMPLE
from fewlabel.methods.auto.spaces import fit_spaces
from fewlabel.methods.auto.views import LinkView, bare_link_view, trusted_link_view
from fewlabel.methods.base import Problem
from fewlabel.nn.device import seeded
from fewlabel.running.tasks import slices

WIDTH = 64


@dataclass(frozen=True, eq=False)
class Overview:
    """`own` has a short row of numbers for each row's features."""

    own: np.ndarray | None
    links: LinkView | None


def overview(problem: Problem) -> Overview:
    return problem.once("overview", lambda: _overview(problem))


def _overview(problem: Problem) -> Overview:
    if problem.features is None:
        return Overview(None, bare_link_view(problem.links()))
    name, own = _short_rows(problem.features)
    if problem.graph is None:
        return Overview(own, None)
    with seeded(0, "cpu"):
        return Overview(own, trusted_link_view(problem.graph, name, own, own, True, np.random.default_rng(0)))


def _short_rows(features: Features) -> tuple[str, np.ndarray]:
    sample = features[np.sort(np.random.default_rng(0).permutation(len(features))[:SAMPLE])]
    spaces = [space for space, _ in fit_spaces(sample, WIDTH)]

    def joined(rows: Features) -> np.ndarray:
        return np.hstack([unit_rows(space.compact(space.wide(rows))) * space.prior**0.5 for space in spaces])

    known = joined(sample)
    centre, axes = known.mean(axis=0), principal_axes(known, WIDTH)
    own = np.empty((len(features), axes.shape[1]), np.float32)
    for part in slices(len(own), 50_000):
        own[part] = (joined(features[part]) - centre) @ axes
    return spaces[0].name, own
