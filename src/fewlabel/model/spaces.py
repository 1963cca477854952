"""The spaces in which rows are compared: how features are rescaled, and the axes that distances run along."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol

import numpy as np
from scipy import sparse

from fewlabel.data.features import Features, Matrix, dense, zero_rows
from fewlabel.data.points import as_points, squared_norms, unit_rows
from fewlabel.runtime.tasks import THREAD_ROWS, in_threads, slices


@dataclass(frozen=True, eq=False)
class Counts:
    """Damps large counts and common columns, as TF-IDF does, and gives each row unit length.

    `units` bring the columns to one scale, where some are far from it.
    """

    rarity: np.ndarray
    typical: float
    units: np.ndarray | None = None

    def __call__(self, values: sparse.csr_array) -> sparse.csr_array:
        typical = self.typical if self.units is None else self.typical * self.units[values.indices]
        damped = np.sign(values.data) * np.log1p(np.abs(values.data) / typical) * self.rarity[values.indices]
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
class Selection:
    """Some `columns`, or else all, of some `blocks` side by side. As `counts`, they are the cells as they
    were given, in a sparse matrix. `encoded` ones are left as the encoder made them."""

    blocks: tuple[int, ...]
    form: Literal["table", "counts", "encoded"] = "encoded"
    columns: np.ndarray | None = None

    def __call__(self, features: Features) -> Matrix:
        own = features.only(self.blocks)
        if self.form == "counts":
            own = Features(tuple(replace(block, values=block.cells) for block in own.blocks))
        values = own.matrix if self.columns is None else own.matrix[:, self.columns]
        if self.form == "encoded":
            return values
        return sparse.csr_array(values) if self.form == "counts" else dense(values)


@dataclass(frozen=True, eq=False)
class Space:
    """Turns `plain` features into `wide` ones, which lose nothing, and `compact` ones for distances.

    A compact row is divided by its length to the power `sphering`.
    """

    name: str
    plain: Selection
    rescale: Counts | Ranks | None
    axes: np.ndarray
    centre: np.ndarray
    sphering: float
    prior: float = 1.0

    def wide(self, features: Features) -> Matrix:
        values = self.plain(features)
        return values if self.rescale is None else self.rescale(values)

    def compact(self, wide: Matrix) -> np.ndarray:
        points = wide @ self.axes - self.centre
        points[zero_rows(wide)] = 0  # A blank text stays blank.
        if self.sphering:
            points /= np.maximum(squared_norms(points), 1e-30)[:, None] ** (self.sphering / 2)
        return points


@dataclass(frozen=True, eq=False)
class Lengths:
    """How much each row of some `counts` holds, which unit rows lose: smooth bins of its logarithm."""

    counts: tuple[Selection, ...]
    centre: np.ndarray
    scale: np.ndarray

    def wide(self, features: Features) -> np.ndarray:
        return smooth_bins((log_lengths(self.counts, features) - self.centre) / self.scale)

    def compact(self, wide: Matrix) -> np.ndarray:
        return wide


def log_lengths(counts: tuple[Selection, ...], features: Features) -> np.ndarray:
    return np.log1p(np.column_stack([abs(own(features)).sum(axis=1) for own in counts]))


def smooth_bins(scores: np.ndarray) -> np.ndarray:
    """Radial basis functions of each column of standard scores."""
    gaps = scores.clip(-3, 3)[:, :, None] - np.linspace(-2, 2, 5)
    return np.exp(-np.square(gaps) / 2).reshape(len(scores), -1).astype(np.float32)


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
