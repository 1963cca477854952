"""The links as far as they are trusted, and the rows described by what lies around them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewlabel.data.points import centred_units
from fewlabel.graph import Graph
from fewlabel.graph.structure import link_points, smooth, smoothed_link_points
from fewlabel.runtime.devices import seeded
from fewlabel.views.dataset import Dataset
from fewlabel.views.link_trust import link_trust


@dataclass(frozen=True, eq=False)
class LinkView:
    """`trust` is the mean trust in an edge. `smoothed` describes each row by everything near it on the
    `trusted` graph, and `around` by its neighbours alone."""

    source: str
    given: Graph
    trusted: Graph
    trust: float
    smoothed: np.ndarray
    own: np.ndarray | None

    @cached_property
    def around(self) -> np.ndarray:
        return link_points(self.given) if self.own is None else centred_units(self.given.adjacency @ self.own)

    @cached_property
    def places(self) -> np.ndarray:
        """Where each row lies among the links, whatever its features."""
        return self.smoothed if self.own is None else smoothed_link_points(self.given)


def bare_link_view(graph: Graph) -> LinkView:
    graph = graph.levelled()
    return LinkView("links", graph, graph, 1.0, smoothed_link_points(graph), None)


def trusted_link_view(
    dataset: Dataset, name: str, own: np.ndarray, denoised: np.ndarray, weigh: bool = True
) -> LinkView:
    """Trust is judged by the rows' `own` points, and their `denoised` ones are smoothed."""
    graph = dataset.links().levelled()
    trust = np.ones(graph.edge_count)
    if weigh and graph.edge_count:
        with seeded(dataset.seed, "cpu"):
            rng = np.random.default_rng(dataset.seed)
            trust = dataset.stored(("link trust", own), lambda: link_trust(graph, own, rng))
    # Features that say nothing cannot vouch for a link, but the communities still can.
    trust = trust + max(0, graph.cohesion - trust.mean()) if len(trust) else trust
    mean = float(trust.mean()) if len(trust) else 0.0
    # Where nearly every edge is real, an odd one more likely has odd features than a wrong link.
    trusted = graph.reweighted(graph.weights * (trust + mean**3 / 2))
    smoothed = centred_units(smooth(trusted, denoised, keep=0.96, steps=16, loop=1))
    return LinkView(f"{name} of linked rows", graph, trusted, mean, smoothed, own)
