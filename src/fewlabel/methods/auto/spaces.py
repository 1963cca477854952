"""Each kind of feature, rescaled without labels so that distances and dot products mean something."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.data.features import Features, Matrix, source_column, zero_rows
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.points import unit_rows
from fewlabel.graph.reduce import principal_axes, project
from fewlabel.methods.deeplp.screen import screen_columns

NARROW = 200
SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Counts:
    """Damps large counts and common columns, and gives each row unit length."""

    rarity: np.ndarray
    typical: float

    @classmethod
    def fit(cls, values: sparse.csr_array) -> "Counts":
        rows_with = np.bincount(values.indices, minlength=values.shape[1])
        rarity = np.sqrt(1 + np.log((1 + values.shape[0]) / (1 + rows_with)))
        return cls(
            rarity.astype(np.float32), float(np.median(np.abs(values.data)) if values.nnz else 1) or 1.0
        )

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

    @classmethod
    def fit(cls, values: np.ndarray, names: list[str]) -> "Ranks":
        ordered = np.sort(values[:: len(values) // SAMPLE + 1].T, axis=1)
        knots = ordered[:, np.linspace(0, ordered.shape[1] - 1, 128).round().astype(int)]
        ranks = np.array(
            [
                column.searchsorted(at) + column.searchsorted(at, "right")
                for column, at in zip(ordered, knots, strict=True)
            ]
        )
        ranks = (ranks / ordered.shape[1] - 1) * 3**0.5
        scores = (knots - ordered.mean(axis=1, keepdims=True)) / np.maximum(
            ordered.std(axis=1, keepdims=True), 1e-12
        )
        images = (ranks + np.clip(scores * ranks.std(axis=1, keepdims=True), -5, 5)) / 2
        relevance = screen_columns(values, names)
        if relevance is None:
            return cls(knots, images, screened=False)
        return cls(knots, images * np.sqrt(relevance)[:, None], screened=True)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scaled = np.empty(values.shape, np.float32)
        for column, (knots, images) in enumerate(zip(self.knots, self.images, strict=True)):
            scaled[:, column] = np.interp(values[:, column], knots, images)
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
        return _is_narrow(self.rescale, len(self.axes))

    def plain(self, features: Features) -> Matrix:
        return _subset(features, self.blocks).matrix

    def wide(self, features: Features) -> Matrix:
        values = self.plain(features)
        return values if self.rescale is None else self.rescale(values)

    def compact(self, wide: Matrix) -> np.ndarray:
        points = project(wide, self.axes) - self.centre
        points[zero_rows(wide)] = 0  # A blank text stays blank.
        return points if self.narrow else unit_rows(points)


def fit_spaces(features: Features, width: int) -> Iterator[tuple[Space, Matrix]]:
    """Each space, with its wide features."""
    for blocks, prior in _groups(features).items():
        own = _subset(features, blocks)
        values, kind = own.matrix, own.blocks[0].kind
        rescale = (
            Counts.fit(values)
            if kind == "sparse"
            else Ranks.fit(values, own.columns)
            if kind == "numbers"
            else None
        )
        wide = values if rescale is None else rescale(values)
        axes = even_axes(wide) if _is_narrow(rescale, wide.shape[1]) else principal_axes(wide, width)
        yield (
            Space(
                own.blocks[0].name,
                blocks,
                rescale,
                axes,
                (wide.mean(axis=0) @ axes).astype(np.float32),
                prior,
            ),
            wide,
        )


def _groups(features: Features) -> dict[tuple[int, ...], float]:
    """The blocks of each space, and its prior."""
    kinds = [block.kind for block in features.blocks]
    # A pretrained embedding knows more than counts can learn from a few labels.
    groups: dict[tuple[int, ...], float] = {
        (i,): 0.25 if kind == "sparse" and "embedding" in kinds else 1
        for i, kind in enumerate(kinds)
        if kind != "numbers"
    }
    if table := tuple(i for i, kind in enumerate(kinds) if kind == "numbers"):
        groups[table] = 1
    if len(table) > 1:
        # One idle category splits every cluster, so the numbers are also studied without the categories.
        numbers, categories = (
            len({source_column(name) for name in features.blocks[i].columns}) for i in table[:2]
        )
        groups[table[:1]] = numbers**2 / (numbers**2 + categories**2)
        groups[table] -= groups[table[:1]]
    return groups


def _is_narrow(rescale: Counts | Ranks | None, columns: int) -> bool:
    return not isinstance(rescale, Counts) and columns <= NARROW


def even_axes(points: np.ndarray) -> np.ndarray:
    """Axes along which near neighbours differ equally. Neighbours mostly share a class, so this stands in,
    without labels, for whitening the spread within classes."""
    pool = points[:: len(points) // SAMPLE + 1]
    queries = pool[:: len(pool) // 2000 + 1]
    gaps = (queries[:, None] - pool[nearest(queries, pool, 11).positions]).reshape(-1, points.shape[1])
    spread, axes = np.linalg.eigh(gaps.T.astype(np.float64) @ gaps)
    spread = spread / (spread.mean() or 1)
    return (axes / np.sqrt(np.maximum(spread, 0) + 0.1)).astype(np.float32)


def _subset(features: Features, blocks: tuple[int, ...]) -> Features:
    return Features(tuple(features.blocks[i] for i in blocks))
