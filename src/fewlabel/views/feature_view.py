"""The rows in one space: their nearest-neighbour graph, and their points smoothed over it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fewlabel.data.features import Matrix
from fewlabel.data.points import centred_units, fingerprints
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import nearest_others
from fewlabel.graph.ragged import stand_ins
from fewlabel.graph.structure import shared_neighbours, smooth
from fewlabel.model.spaces import Space
from fewlabel.views.dataset import Dataset
from fewlabel.views.spaces import fit_spaces, mostly_repeated

# More neighbours steady the graph, but among few rows they reach into other classes.
FEWEST, MOST, ROWS_A_NEIGHBOUR = 10, 20, 100


@dataclass(frozen=True, eq=False)
class FeatureView:
    """A table also has its `plain` standard scores. `studied` counts the rows that hang on no copy, and
    `statistics` are those behind the space's prior."""

    space: Space
    plain: np.ndarray | None
    wide: Matrix
    compact: np.ndarray
    neighbours: Graph
    denoised: np.ndarray
    studied: int
    transitivity: float
    statistics: dict[str, float]

    @cached_property
    def smoothed(self) -> np.ndarray:
        return centred_units(self.denoised)


def feature_views(dataset: Dataset, width: int) -> Iterator[FeatureView]:
    for place, own in enumerate(fit_spaces(dataset, width)):
        compact = own.space.compact(own.wide)
        search = partial(alike, compact, 1 - own.space.sphering, dataset.device)
        neighbours, leaders = dataset.stored(("neighbours", place, width), search)
        denoised = smooth(neighbours, compact, keep=0.8, steps=6)[leaders]
        assert dataset.features is not None
        plain = (
            _standard_scores(own.space.plain(dataset.features)) if own.space.plain.form == "table" else None
        )
        studied = leaders == np.arange(len(leaders))
        shape = int(studied.sum()), _transitivity(neighbours, studied)
        yield FeatureView(own.space, plain, own.wide, compact, neighbours, denoised, *shape, own.statistics)


def foremost(views: list[FeatureView]) -> FeatureView:
    return max(views, key=lambda view: view.space.prior)


def _transitivity(graph: Graph, studied: np.ndarray) -> float:
    """How many neighbours the ends of an edge share. It falls as the rows' true dimension rises."""
    graph = graph if studied.all() else Graph(graph.adjacency[studied][:, studied])
    shared = shared_neighbours(graph, graph.edges[:: graph.edge_count // 2000 + 1])
    return float(shared[shared > 0].mean()) if shared.any() else 0.0


def _standard_scores(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0, dtype=np.float64).astype(values.dtype)
    return np.divide(centred, np.maximum(centred.std(axis=0), 1e-12), out=centred)


def alike(points: np.ndarray, pruning: float, device: str) -> tuple[Graph, np.ndarray]:
    """The nearest-neighbour graph, and for each row itself or else the copy of it that it hangs on.

    Blank rows are left out, since they would be near to everything. In few dimensions, an edge whose ends
    share few neighbours is likely a bridge between clusters, and `pruning` says how far to weaken it.
    """
    filled = np.flatnonzero(points.any(axis=1))
    filled = filled if len(filled) else np.arange(len(points))
    keys = fingerprints(points)[filled]
    repeated = mostly_repeated(keys)
    count = int(np.clip(len(np.unique(keys) if repeated else filled) // ROWS_A_NEIGHBOUR, FEWEST, MOST))
    # Past one neighbourhood's worth, copies of a row would all pick the same few, so they hang on those.
    leaders = np.arange(len(points))
    leaders[filled] = filled[stand_ins(keys, 1 if repeated else count + 1)]
    studied, hanging = filled[leaders[filled] == filled], filled[leaders[filled] != filled]
    graph = nearest_others(points[studied], count, device).graph(sharpness=0.4 * count)
    weights = graph.weights
    if pruning:
        weights = weights * (shared_neighbours(graph, graph.edges) + 0.05) ** pruning
    edges = np.vstack([studied[graph.edges], np.column_stack([hanging, leaders[hanging]])])
    slack = weights.mean() if repeated else 1
    return Graph.from_edges(edges, len(points), np.append(weights, np.full(len(hanging), slack))), leaders
