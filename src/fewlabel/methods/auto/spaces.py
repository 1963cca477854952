"""Each kind of feature, rescaled without labels so that distances and dot products mean something."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from fewlabel.data.features import Features, Matrix
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.points import unit_rows
from fewlabel.graph.reduce import principal_axes
from fewlabel.graph.sparse import to_torch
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

    @classmethod
    def fit(cls, values: np.ndarray) -> "Ranks":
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
        relevance = screen_columns(values)
        return cls(knots, images if relevance is None else images * np.sqrt(relevance)[:, None])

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
        return _joined(features, self.blocks)

    def wide(self, features: Features) -> Matrix:
        values = self.plain(features)
        return values if self.rescale is None else self.rescale(values)

    def compact(self, wide: Matrix) -> np.ndarray:
        points = (to_torch(wide) @ torch.tensor(self.axes)).numpy() - self.centre
        points[(wide != 0).sum(axis=1) == 0] = 0  # A blank text stays blank.
        return points if self.narrow else unit_rows(points)


def fit_spaces(features: Features, width: int) -> list[tuple[Space, Matrix]]:
    """A space for a table's columns together, and one for each other block, with its wide features."""
    kinds = [block.kind for block in features.blocks]
    table = tuple(i for i, kind in enumerate(kinds) if kind == "numbers")
    groups = ([table] if table else []) + [(i,) for i, kind in enumerate(kinds) if kind != "numbers"]
    fitted = []
    for group in groups:
        values, kind = _joined(features, group), kinds[group[0]]
        rescale = Counts.fit(values) if kind == "sparse" else Ranks.fit(values) if kind == "numbers" else None
        wide = values if rescale is None else rescale(values)
        axes = even_axes(wide) if _is_narrow(rescale, wide.shape[1]) else principal_axes(wide, width)
        name = "columns" if len(group) > 1 else features.blocks[group[0]].name
        space = Space(name, group, rescale, axes, (wide.mean(axis=0) @ axes).astype(np.float32))
        # A pretrained embedding knows more than counts can learn from a few labels.
        fitted.append(
            (replace(space, prior=0.25) if kind == "sparse" and "embedding" in kinds else space, wide)
        )
    return fitted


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


def _joined(features: Features, blocks: tuple[int, ...]) -> Matrix:
    return Features(tuple(features.blocks[i] for i in blocks)).matrix
