"""What can be said of every row of a large data set in linear time, with no search for neighbours."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewlabel.data.features import Block, Features
from fewlabel.data.points import unit_rows
from fewlabel.graph import Graph
from fewlabel.graph.reduce import principal_axes
from fewlabel.runtime.tasks import slices
from fewlabel.views.dataset import Dataset
from fewlabel.views.feature_view import alike
from fewlabel.views.link_view import LinkView, bare_link_view, trusted_link_view
from fewlabel.views.rescaling import SAMPLE
from fewlabel.views.row_points import row_points
from fewlabel.views.spaces import fit_spaces

WIDTH = 64


@dataclass(frozen=True, eq=False)
class Overview:
    """It stands in for `Views`. `own` has a short row of numbers for each row's features."""

    dataset: Dataset
    own: np.ndarray | None
    links: LinkView | None

    @cached_property
    def points(self) -> np.ndarray:
        return row_points([] if self.own is None else [(self.own, 1.0)], self.links)

    @cached_property
    def surroundings(self) -> Graph:
        parts = [] if self.links is None else [self.links.given.adjacency]
        if self.own is not None:
            near = self.dataset.stored("surroundings", lambda: alike(self.points, 0, self.dataset.device)[0])
            parts.append(near.levelled().adjacency)
        return Graph(sum(parts))

    @cached_property
    def links_as_features(self) -> Dataset:
        assert self.links is not None
        own = () if self.dataset.features is None else self.dataset.features.blocks
        features = Features((*own, Block("embedding", self.links.source, self.links.smoothed)))
        return replace(self.dataset, features=features, graph=None)


def overview(dataset: Dataset) -> Overview:
    return dataset.once("overview", lambda: _overview(dataset))


def _overview(dataset: Dataset) -> Overview:
    if dataset.features is None:
        return Overview(dataset, None, bare_link_view(dataset.links()))
    name, own = _short_rows(dataset, dataset.features)
    return Overview(
        dataset, own, None if dataset.graph is None else trusted_link_view(dataset, name, own, own)
    )


def _short_rows(dataset: Dataset, features: Features) -> tuple[str, np.ndarray]:
    sample = features[np.sort(np.random.default_rng(dataset.seed).permutation(len(features))[:SAMPLE])]
    spaces = [own.space for own in fit_spaces(Dataset(sample, None, len(sample)), WIDTH)]

    def joined(rows: Features) -> np.ndarray:
        return np.hstack([unit_rows(space.compact(space.wide(rows))) * space.prior**0.5 for space in spaces])

    known = joined(sample)
    centre, axes = known.mean(axis=0), principal_axes(known, WIDTH)
    own = np.empty((len(features), axes.shape[1]), np.float32)
    for part in slices(len(own), 50_000):
        own[part] = (joined(features[part]) - centre) @ axes
    return spaces[0].name, own
