"""A point for each row, found without labels, so that rows that are alike or closely linked lie together."""

import numpy as np

from fewlabel.graph.reduce import principal_axes
from fewlabel.methods.auto.views import feature_views, link_view
from fewlabel.methods.base import Problem
from fewlabel.nn.training import seeded

WIDTH = 64


def row_points(problem: Problem) -> np.ndarray:
    """Centred, with the strongest directions first."""
    views = feature_views(problem, WIDTH)
    parts = [(view.denoised, view.space.prior) for view in views]
    if problem.graph is not None:
        with seeded(0, "cpu"):
            links = link_view(problem.graph, views, True, np.random.default_rng(0))
        parts.append((links.smoothed, 8 * links.trust**2))
    points = np.hstack(
        [
            (part - part.mean(axis=0)) * (weight / (part.var(axis=0).sum() or 1)) ** 0.5
            for part, weight in parts
        ]
    )
    return points @ principal_axes(points, WIDTH)
