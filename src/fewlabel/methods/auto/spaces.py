"""A space for each kind of feature: its rescaling, and the axes along which distances are taken."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewlabel.data.features import Features, Matrix, source_column, zero_rows
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.points import fingerprints, stand_ins, unit_rows
from fewlabel.graph.reduce import principal_axes, project
from fewlabel.methods.auto.rescaling import SAMPLE, Counts, Ranks

NARROW = 200
MOST_COPIES = 100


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
        # Scales and axes come from samples, which thousands of copies of one row would swamp.
        studied = stand_ins(fingerprints(own.matrix), MOST_COPIES) == np.arange(len(own))
        rescale = _fit_rescale(own if studied.all() else own[studied])
        wide = own.matrix if rescale is None else rescale(own.matrix)
        sample = wide if studied.all() else wide[studied]
        axes = even_axes(sample) if _is_narrow(rescale, wide.shape[1]) else principal_axes(sample, width)
        centre = (sample.mean(axis=0) @ axes).astype(np.float32)
        yield Space(own.blocks[0].name, blocks, rescale, axes, centre, prior), wide


def _fit_rescale(features: Features) -> Counts | Ranks | None:
    kind = features.blocks[0].kind
    if kind == "sparse":
        return Counts.fit(features.matrix)
    return Ranks.fit(features.matrix, features.columns) if kind == "numbers" else None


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
