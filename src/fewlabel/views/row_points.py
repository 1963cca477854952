"""A point for each row, found without labels, so that rows that are alike or closely linked lie together."""

import numpy as np

from fewlabel.graph.reduce import principal_axes
from fewlabel.runtime.tasks import slices
from fewlabel.views.link_view import LinkView

WIDTH, SAMPLE = 64, 60_000


def row_points(features: list[tuple[np.ndarray, float]], links: LinkView | None) -> np.ndarray:
    """From the weighted points of each space. They are centred, with the strongest directions first."""
    parts = features + ([] if links is None else [(links.smoothed, 8 * links.trust**2)])
    size = len(parts[0][0])
    sample = slice(None, None, size // SAMPLE + 1)
    scales = [
        (part[sample].mean(axis=0), (weight / (part[sample].var(axis=0).sum() or 1)) ** 0.5)
        for part, weight in parts
    ]

    def joined(rows: slice) -> np.ndarray:
        return np.hstack(
            [(part[rows] - centre) * scale for (part, _), (centre, scale) in zip(parts, scales, strict=True)]
        )

    axes = principal_axes(joined(sample), WIDTH)
    return np.concatenate([joined(rows) @ axes for rows in slices(size, SAMPLE)])
