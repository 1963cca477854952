"""Novelty detectors for rows that are far from all fitted ones. Each gives a column: 1 for such a row."""

from dataclasses import dataclass

import numpy as np

from fewlabel.data.features import Features, dense, zero_rows
from fewlabel.data.points import squared_norms
from fewlabel.graph import Graph
from fewlabel.model.spaces import Space
from fewlabel.runtime.tasks import slices

BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class Ranges:
    """The range of each column of the table's numbers. A row is far if it lies outside by their `widths`,
    as a root mean square, and by `GAP` times the width in some column."""

    middles: np.ndarray
    widths: np.ndarray

    GAP = 3

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        values = features.blocks[0].values
        far = np.zeros((len(features), 1), np.float32)
        for rows in slices(len(far), BLOCK_CELLS // len(self.widths) + 1):
            offsets = np.abs(dense(values[rows]) - self.middles) / self.widths
            if offsets.max() > self.GAP:
                excess = (offsets - 0.5).clip(0, 1e6)
                far[rows, 0] = (np.square(excess).mean(axis=1) > 1) & (excess.max(axis=1) > self.GAP)
        return far


@dataclass(frozen=True, eq=False)
class Reach:
    """A row is far if its squared distance to the nearest of the `centres` passes the `limit`."""

    space: Space
    centres: np.ndarray
    limit: float

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        points = self.space.compact(self.space.wide(features.without_dates()))
        far = (squared_gaps(points, self.centres) > self.limit) & ~zero_rows(points)
        return far[:, None].astype(np.float32)


def squared_gaps(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From each point to the nearest centre."""
    halves, parts = squared_norms(centres) / 2, slices(len(points), BLOCK_CELLS // len(centres) + 1)
    closeness = np.concatenate([(points[own] @ centres.T - halves).max(axis=1) for own in parts])
    return squared_norms(points) - 2 * closeness
