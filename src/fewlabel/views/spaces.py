"""Fitting a space for each kind of feature."""

from collections.abc import Iterator

import numpy as np

from fewlabel.data.features import Features, Matrix, source_column
from fewlabel.data.points import fingerprints
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.ragged import places_by_key
from fewlabel.graph.reduce import principal_axes
from fewlabel.model.spaces import Space, is_narrow
from fewlabel.views.dataset import Dataset
from fewlabel.views.rescaling import SAMPLE, fit_rescaling

MOST_COPIES = 100


def fit_spaces(dataset: Dataset, width: int) -> Iterator[tuple[Space, Matrix]]:
    """Each space, with its wide features."""
    features = dataset.features
    if features is None:
        return
    for blocks, prior in _groups(features).items():
        yield _fit_space(dataset, features.only(blocks), blocks, prior, width)


def _fit_space(
    dataset: Dataset, own: Features, blocks: tuple[int, ...], prior: float, width: int
) -> tuple[Space, Matrix]:
    # Scales and axes come from samples, which thousands of copies of one row would swamp.
    studied = places_by_key(fingerprints(own.matrix)) < MOST_COPIES
    rescale = dataset.stored(
        ("rescaling", blocks), lambda: fit_rescaling(own if studied.all() else own[studied])
    )
    wide = own.matrix if rescale is None else rescale(own.matrix)
    sample, narrow = wide if studied.all() else wide[studied], is_narrow(rescale, wide.shape[1])
    axes = dataset.stored(
        ("axes", blocks, width), lambda: even_axes(sample) if narrow else principal_axes(sample, width)
    )
    centre = (sample.mean(axis=0) @ axes).astype(np.float32)
    return Space(own.blocks[0].name, blocks, rescale, axes, centre, prior), wide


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


def even_axes(points: np.ndarray) -> np.ndarray:
    """Axes along which near neighbours differ equally. Neighbours mostly share a class, so this stands in,
    without labels, for whitening the spread within classes."""
    pool = points[:: len(points) // SAMPLE + 1]
    queries = pool[:: len(pool) // 2000 + 1]
    gaps = (queries[:, None] - pool[nearest(queries, pool, 11).positions]).reshape(-1, points.shape[1])
    spread, axes = np.linalg.eigh(gaps.T.astype(np.float64) @ gaps)
    spread = spread / (spread.mean() or 1)
    return (axes / np.sqrt(np.maximum(spread, 0) + 0.1)).astype(np.float32)
