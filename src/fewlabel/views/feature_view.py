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
from fewlabel.views.spaces import fit_spaces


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


def feature_views(dataset: Dataset, width: int) -> Iterator[FeatureView]:
    for space, wide in fit_spaces(dataset, width):
        assert dataset.features is not None
        compact = space.compact(wide)
        search = partial(alike, compact, space.narrow, dataset.device)
        neighbours = dataset.stored(("neighbours", space.blocks, width), search)
        denoised = smooth(neighbours, compact, keep=0.8, steps=6)
        yield FeatureView(space, space.plain(dataset.features), wide, compact, neighbours, denoised)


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
