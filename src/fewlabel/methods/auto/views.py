"""Everything about a problem that needs no labels: spaces, graphs, and features smoothed over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from fewlabel.data.features import Matrix
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import nearest_others
from fewlabel.graph.points import centred_units, fingerprints, stand_ins
from fewlabel.graph.structure import link_points, shared_neighbours, smooth, smoothed_link_points
from fewlabel.methods.auto.spaces import Space, fit_spaces
from fewlabel.methods.auto.trust import link_trust
from fewlabel.methods.base import Problem


@dataclass(frozen=True, eq=False)
class FeatureView:
    space: Space
    plain: Matrix
    wide: Matrix
    compact: np.ndarray
    neighbours: Graph
    denoised: np.ndarray

    @cached_property
    def smoothed(self) -> np.ndarray:
        return centred_units(self.denoised)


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


def feature_views(problem: Problem, width: int) -> list[FeatureView]:
    return problem.once(("views", width), lambda: list(_feature_views(problem, width)))


def _feature_views(problem: Problem, width: int) -> Iterator[FeatureView]:
    if problem.features is None:
        return
    for space, wide in fit_spaces(problem.features, width):
        compact = space.compact(wide)
        neighbours = alike(compact, space.narrow, problem.device)
        denoised = smooth(neighbours, compact, keep=0.8, steps=6)
        yield FeatureView(space, space.plain(problem.features), wide, compact, neighbours, denoised)


def link_view(graph: Graph, views: list[FeatureView], weigh: bool, rng: np.random.Generator) -> LinkView:
    if not views:
        return bare_link_view(graph)
    own = _side_by_side([centred_units(view.compact) for view in views], views)
    denoised = own + _side_by_side([view.smoothed for view in views], views)
    return trusted_link_view(graph, views[0].space.name, own, denoised, weigh, rng)


def bare_link_view(graph: Graph) -> LinkView:
    graph = graph.levelled()
    return LinkView("links", graph, graph, 1.0, smoothed_link_points(graph), None)


def trusted_link_view(
    graph: Graph, name: str, own: np.ndarray, denoised: np.ndarray, weigh: bool, rng: np.random.Generator
) -> LinkView:
    """Trust is judged by the rows' `own` points, and their `denoised` ones are smoothed."""
    graph = graph.levelled()
    trust = link_trust(graph, own, rng) if weigh and graph.edge_count else np.ones(graph.edge_count)
    mean = float(trust.mean()) if len(trust) else 0.0
    # Where nearly every edge is real, an odd one more likely has odd features than a wrong link.
    trusted = graph.reweighted(graph.weights * (trust + mean**3 / 2))
    smoothed = centred_units(smooth(trusted, denoised, keep=0.96, steps=16, loop=1))
    return LinkView(f"{name} of linked rows", graph, trusted, mean, smoothed, own)


def alike(points: np.ndarray, narrow: bool, device: str) -> Graph:
    """The nearest-neighbour graph without the blank rows, which would be near to everything."""
    filled = np.flatnonzero(points.any(axis=1))
    filled = filled if len(filled) else np.arange(len(points))
    # More neighbours steady the graph, but among few rows they reach into other classes.
    count = int(np.clip(len(filled) // 100, 10, 20))
    # Past one neighbourhood's worth, copies of a row would all pick the same few, so they hang on those.
    stand_in = filled[stand_ins(fingerprints(points)[filled], count + 1)]
    studied, copies = filled[stand_in == filled], stand_in != filled
    graph = nearest_others(points[studied], count, device).graph(sharpness=0.4 * count)
    # In few dimensions, an edge whose ends share few neighbours is likely a bridge between clusters.
    weights = graph.weights * (shared_neighbours(graph, graph.edges) + 0.05) if narrow else graph.weights
    edges = np.vstack([studied[graph.edges], np.column_stack([filled, stand_in])[copies]])
    return Graph.from_edges(edges, len(points), np.concatenate([weights, np.ones(copies.sum())]))


def reached(views: list[FeatureView], links: LinkView | None, rows: np.ndarray) -> np.ndarray:
    """Whether links or likeness lead from each row to one of `rows`. A blank row is like any blank one."""
    graphs = [view.neighbours for view in views] + ([links.given] if links else [])
    joined = reduce(Graph.union, graphs)
    return joined.reaches(rows) | (joined.degrees == 0)


def _side_by_side(parts: list[np.ndarray], views: list[FeatureView]) -> np.ndarray:
    """Joined with the strongest columns first."""
    joined = np.hstack([part * view.space.prior**0.5 for part, view in zip(parts, views, strict=True)])
    return joined if len(parts) == 1 else joined[:, np.argsort(-joined.var(axis=0))]
