"""The one set of views that serves Auto, the folds of an evaluation, suggestions, reasons and the map."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewlabel.data.points import centred_units
from fewlabel.graph import Graph
from fewlabel.runtime.devices import one_blas_thread
from fewlabel.views.dataset import Dataset
from fewlabel.views.feature_view import FeatureView, feature_views, foremost
from fewlabel.views.link_view import LinkView, bare_link_view, trusted_link_view
from fewlabel.views.row_points import row_points
from fewlabel.views.sizes import SizeView, size_view

WIDTH = 128


@dataclass(frozen=True, eq=False)
class Views:
    features: list[FeatureView]
    links: LinkView | None
    sizes: SizeView | None

    @cached_property
    def points(self) -> np.ndarray:
        return row_points([(view.denoised, view.space.prior) for view in self.features], self.links)

    @cached_property
    def surroundings(self) -> Graph:
        """Likeness and links in one graph, where each weighs the same on average."""
        parts = [view.neighbours.levelled().adjacency * view.space.prior for view in self.features]
        return Graph(sum(parts + ([self.links.given.adjacency] if self.links else [])))

    def reached(self, rows: np.ndarray) -> np.ndarray:
        """Whether links or likeness lead from each row to one of `rows`. Blank rows count as reached."""
        return self.surroundings.reaches(rows) | (self.surroundings.degrees == 0)


def views_of(dataset: Dataset, width: int = WIDTH, link_trust: bool = True) -> Views:
    """`width` is the number of principal components."""
    return dataset.once(("views", width, link_trust), lambda: _views(dataset, width, link_trust))


@one_blas_thread()
def _views(dataset: Dataset, width: int, link_trust: bool) -> Views:
    views = list(feature_views(dataset, width))
    sizes = size_view(dataset, [view.space for view in views])
    if dataset.graph is None or not views:
        return Views(views, None if dataset.graph is None else bare_link_view(dataset.graph), sizes)
    own = _side_by_side([centred_units(view.compact) for view in views], views)
    denoised = own + _side_by_side([view.smoothed for view in views], views)
    return Views(
        views, trusted_link_view(dataset, foremost(views).space.name, own, denoised, link_trust), sizes
    )


def _side_by_side(parts: list[np.ndarray], views: list[FeatureView]) -> np.ndarray:
    """Joined with the strongest columns first. A view that the links do not bear out is only noise here."""
    weights = np.array([view.space.prior * (view.statistics["linked"] + 0.02) for view in views], np.float32)
    joined = np.hstack([part * own**0.5 for part, own in zip(parts, weights / weights.sum(), strict=True)])
    return joined if len(parts) == 1 else joined.take(np.argsort(-joined.var(axis=0)), axis=1)
