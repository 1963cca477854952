"""The spaces in which rows are compared: how features are rescaled, and the axes that distances run along."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from fewlabel.data.features import Features, Matrix, zero_rows
from fewlabel.data.points import as_points, unit_rows
from fewlabel.runtime.tasks import THREAD_ROWS, in_threads, slices

NARROW = 200


@dataclass(frozen=True, eq=False)
class Counts:
    """Damps large counts and common columns, as TF-IDF does, and gives each row unit length."""

    rarity: np.ndarray
    typical: float

    def __call__(self, values: sparse.csr_array) -> sparse.csr_array:
        damped = (
            np.sign(values.data) * np.log1p(np.abs(values.data) / self.typical) * self.rarity[values.indices]
        )
        return unit_rows(sparse.csr_array((damped, values.indices, values.indptr), shape=values.shape))


@dataclass(frozen=True, eq=False)
class Ranks:
    """Halfway between each column's values and their ranks: outliers and rare flags stop ruling distances."""

    knots: np.ndarray
    images: np.ndarray
    screened: bool

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scaled = np.empty(values.shape, np.float32)

        def scale(rows: slice) -> None:
            for column, (knots, images) in enumerate(zip(self.knots, self.images, strict=True)):
                scaled[rows, column] = np.interp(values[rows, column], knots, images)

        in_threads(scale, slices(len(values), THREAD_ROWS))
        return scaled


@dataclass(frozen=True, eq=False)
class Space:
    """Turns some blocks into `wide` features, which lose nothing, and `compact` ones for distances."""

    name: str
    blocks: tuple[int, ...]
    rescale: Counts | Ranks | None
    axes: np.ndarray
    centre: np.ndarray
    prior: float = 1.0

    @property
    def narrow(self) -> bool:
        """Whether these are a table's few columns, where a row's length matters and classes are not flat."""
        return is_narrow(self.rescale, len(self.axes))

    def plain(self, features: Features) -> Matrix:
        return features.only(self.blocks).matrix

    def wide(self, features: Features) -> Matrix:
        values = self.plain(features)
        return values if self.rescale is None else self.rescale(values)

    def compact(self, wide: Matrix) -> np.ndarray:
        points = wide @ self.axes - self.centre
        points[zero_rows(wide)] = 0  # A blank text stays blank.
        return points if self.narrow else unit_rows(points)


def is_narrow(rescale: Counts | Ranks | None, columns: int) -> bool:
    return not isinstance(rescale, Counts) and columns <= NARROW


class Metric(Protocol):
    def points(self, features: Features) -> Matrix:
        """Where rows lie for the purpose of finding neighbours."""


@dataclass(frozen=True, eq=False)
class Euclidean:
    def points(self, features: Features) -> Matrix:
        return as_points(features)


@dataclass(frozen=True, eq=False)
class Stretched:
    """Squared differences count `theta` times in each column."""

    theta: np.ndarray

    def points(self, features: Features) -> Matrix:
        stretched = as_points(features) * np.sqrt(self.theta)
        return stretched if isinstance(stretched, np.ndarray) else sparse.csr_array(stretched)


@dataclass(frozen=True, eq=False)
class MetricSpace:
    """A method's own metric. Sparse or very wide points are projected on `axes`."""

    metric: Metric
    axes: np.ndarray | None

    def wide(self, features: Features) -> Matrix:
        return self.metric.points(features)

    def compact(self, wide: Matrix) -> np.ndarray:
        if self.axes is None:
            return wide
        return unit_rows(wide @ self.axes) if sparse.issparse(wide) else wide @ self.axes
