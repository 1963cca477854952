"""Fitting a space for each group of columns."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from fewlabel.data.features import Matrix
from fewlabel.data.points import fingerprints
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.ragged import places_by_key
from fewlabel.graph.reduce import principal_axes
from fewlabel.model.spaces import Space
from fewlabel.views import priors
from fewlabel.views.dataset import Dataset
from fewlabel.views.offers import Offer, offers
from fewlabel.views.relevance import space_statistics
from fewlabel.views.rescaling import SAMPLE, fit_rescaling

MOST_COPIES = 100
# Among few dimensions a row's length says where it lies. Among many it only makes hubs of the short rows.
FEW_DIMENSIONS, MANY_DIMENSIONS = 30, 80


@dataclass(frozen=True, eq=False)
class FittedSpace:
    """With its wide features, and the `statistics` behind its prior."""

    space: Space
    wide: Matrix
    statistics: dict[str, float]


def fit_spaces(dataset: Dataset, width: int) -> list[FittedSpace]:
    """Their priors add up to 1."""
    if dataset.features is None:
        return []
    offered = offers(dataset.features)
    spaces = [_fit_space(dataset, own, (place, width), width) for place, own in enumerate(offered)]
    statistics = space_statistics(offered, spaces, dataset.graph)
    shares = priors.shares([priors.terms("view", **own) for own in statistics]).tolist()
    return [
        FittedSpace(replace(space, prior=share), wide, own)
        for (space, wide), own, share in zip(spaces, statistics, shares, strict=True)
    ]


def _fit_space(dataset: Dataset, offer: Offer, key: object, width: int) -> tuple[Space, Matrix]:
    assert dataset.features is not None
    plain = offer.plain(dataset.features)
    # Scales and axes come from samples, which thousands of copies of one row would swamp.
    keys = fingerprints(plain)
    counted = places_by_key(keys) < (1 if mostly_repeated(keys) else MOST_COPIES)
    studied = slice(None) if counted.all() else counted
    rescale = dataset.stored(("rescaling", key), lambda: fit_rescaling(plain[studied], offer))
    wide = plain if rescale is None else rescale(plain)
    sample = wide[studied]
    axes, sphering = dataset.stored(("axes", key), lambda: _geometry(sample, offer, width))
    return Space(
        offer.name, offer.plain, rescale, axes, (sample.mean(axis=0) @ axes).astype(np.float32), sphering
    ), wide


def mostly_repeated(keys: np.ndarray) -> bool:
    """Whether most of many different rows have copies, which then say no more than the rows do."""
    copies = np.unique(keys, return_counts=True)[1]
    return len(copies) >= MOST_COPIES and bool(np.median(copies) > 1)


def _geometry(rows: Matrix, offer: Offer, width: int) -> tuple[np.ndarray, float]:
    """The axes, strongest first, and the sphering. Neither changes if columns are repeated."""
    axes = principal_axes(rows, width)
    if offer.plain.form == "counts":
        return axes, 1.0
    points = rows[:: len(rows) // SAMPLE + 1] @ axes
    variances = points.var(axis=0)
    dimensions = np.exp(entr(variances / (variances.sum() or 1)).sum())
    sphering = float(np.interp(dimensions, (FEW_DIMENSIONS, MANY_DIMENSIONS), (0, 1)))
    if sphering < 1:
        even = even_axes(points, 1 - sphering)
        axes = axes @ even @ principal_axes(points @ even, width)
    return axes, sphering


def even_axes(points: np.ndarray, strength: float = 1.0) -> np.ndarray:
    """Axes along which near neighbours differ equally. Neighbours mostly share a class, so this stands in,
    without labels, for whitening the spread within classes."""
    pool = points[:: len(points) // SAMPLE + 1]
    pool = pool[places_by_key(fingerprints(pool)) == 0]
    queries = pool[:: len(pool) // 2000 + 1]
    gaps = (queries[:, None] - pool[nearest(queries, pool, 11).positions]).reshape(-1, points.shape[1])
    spread, axes = np.linalg.eigh(gaps.T.astype(np.float64) @ gaps)
    # In units of a mean that the empty directions of repeated columns do not lower.
    spread = spread.clip(0) * (spread.sum() / (np.square(spread).sum() or 1))
    return (axes / (spread + 0.07) ** (strength / 2)).astype(np.float32)
