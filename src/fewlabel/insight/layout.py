"""A point for each row, found without labels, so that rows that are alike or closely linked lie together."""

import numpy as np

from fewlabel.graph.reduce import principal_axes
from fewlabel.methods.auto.large import is_large
from fewlabel.methods.auto.overview import overview
from fewlabel.methods.auto.views import feature_views, link_view
from fewlabel.methods.base import Problem
from fewlabel.methods.outside import with_outside_nodes
from fewlabel.nn.device import seeded
from fewlabel.running.tasks import slices

WIDTH, SAMPLE = 64, 60_000


def row_points(problem: Problem) -> np.ndarray:
    """Centred, with the strongest directions first."""
    if problem.outside_nodes:
        return row_points(with_outside_nodes(problem))[: problem.size]
    if is_large(problem):
        own, links = overview(problem).own, overview(problem).links
        parts = [] if own is None else [(own, 1.0)]
    else:
        views = feature_views(problem, WIDTH)
        parts = [(view.denoised, view.space.prior) for view in views]
        with seeded(0, "cpu"):
            links = (
                None
                if problem.graph is None
                else link_view(problem.graph, views, True, np.random.default_rng(0))
            )
    parts += [] if links is None else [(links.smoothed, 8 * links.trust**2)]
    sample = slice(None, None, problem.size // SAMPLE + 1)
    scales = [
        (part[sample].mean(axis=0), (weight / (part[sample].var(axis=0).sum() or 1)) ** 0.5)
        for part, weight in parts
    ]

    def joined(rows: slice) -> np.ndarray:
        return np.hstack(
            [(part[rows] - centre) * scale for (part, _), (centre, scale) in zip(parts, scales, strict=True)]
        )

    axes = principal_axes(joined(sample), WIDTH)
    return np.concatenate([joined(rows) @ axes for rows in slices(problem.size, SAMPLE)])
