"""The rows and links of a job, with the work on them that every fit, fold and suggestion shares."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fewlabel.data.features import Features
from fewlabel.data.points import as_points
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import knn_graph
from fewlabel.model.links import padded
from fewlabel.model.tags import TAGS
from fewlabel.runtime.reuse import fingerprint, reused


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, links or both. The graph may have outside nodes, past the `size` rows.

    Its `seed` is its own, so that what it has worked out serves fits with any other. The last
    `added_rows` stand for outside nodes.
    """

    features: Features | None
    graph: Graph | None
    size: int
    device: str = "cpu"
    seed: int = 0
    added_rows: int = 0
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once[Kept](self, name: Hashable, compute: Callable[[], Kept]) -> Kept:
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]

    def stored[Kept](self, name: object, compute: Callable[[], Kept]) -> Kept:
        """For costly work with a small result, which a later command finds in the cache."""
        return reused(lambda: (self._fingerprint, name), compute, TAGS)

    def links(self, neighbours: int = 10) -> Graph:
        """The given graph, or else the nearest-neighbour graph of the features as they are."""
        if self.graph is not None:
            return self.graph
        features, name = self.features, ("nearest", neighbours)
        assert features is not None
        return self.once(
            name, lambda: self.stored(name, lambda: knn_graph(as_points(features), neighbours, self.device))
        )

    def among(self, rows: np.ndarray) -> Dataset:
        """Only these rows, and no links. The latest such sample is kept."""
        assert self.features is not None
        last_rows, sample = self._kept.get("sample", (None, None))
        if not np.array_equal(rows, last_rows):
            added = int((rows >= self.table_rows).sum())
            sample = replace(self, features=self.features[rows], graph=None, size=len(rows), added_rows=added)
            self._kept["sample"] = rows, sample
        return sample

    @property
    def table_rows(self) -> int:
        return self.size - self.added_rows

    @property
    def outside_nodes(self) -> int:
        return 0 if self.graph is None else self.graph.size - self.size

    @cached_property
    def blank(self) -> np.ndarray:
        """The rows with no cell and no link. Their labels say nothing of how well others are labelled."""
        blank = np.ones(self.size, bool) if self.features is None else self.features.blank
        return np.flatnonzero(blank if self.graph is None else blank & (self.graph.degrees[: self.size] == 0))

    @property
    def all_nodes(self) -> Dataset:
        """With a row for each outside node too."""
        return self._with_outside_nodes if self.outside_nodes else self

    @cached_property
    def links_alone(self) -> Dataset:
        return replace(self, features=None)

    @cached_property
    def without_dates(self) -> Dataset:
        if self.features is None or not self.features.blocks[0].dates:
            return self
        return replace(self, features=self.features.without_dates())

    @cached_property
    def _with_outside_nodes(self) -> Dataset:
        assert self.graph is not None
        features = None if self.features is None else padded(self.features, self.graph, 0)
        return replace(self, features=features, size=self.graph.size, added_rows=self.outside_nodes)

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self)
