"""Which columns are studied together, and as what. It goes by their cells, and never by their container.

Columns that could be either measurements or counts are offered as both.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.data.features import LEAST_ROWS, SPARSE_DENSITY, Block, Features, flatten, source_column
from fewlabel.encoders.categories import MAX_DENSE_WIDTH
from fewlabel.model.spaces import Selection
from fewlabel.views.one_hot import one_hot_runs

SAMPLE = 4000
LEAST_COUNTS = 20
# A table may have this many columns however empty they are, and any number once half of its cells are filled.
MOST_EMPTY_COLUMNS, MOST_THIN_COLUMNS = 200, 2000


@dataclass(frozen=True, eq=False)
class Offer:
    """Offers with the same `origin` describe the same input. `cells` is how many it fills in a typical row.

    A table names the input column behind each of its own in `sources`. Its last `categories` are one-hot.
    """

    name: str
    plain: Selection
    origin: str
    cells: float
    sources: tuple[str, ...] = ()
    categories: int = 0


def offers(features: Features) -> list[Offer]:
    """Large inputs are judged by a sample."""
    sample = features[:: len(features) // SAMPLE + 1]
    table = tuple(i for i, block in enumerate(sample.blocks) if _is_table(block))
    words = {
        own.origin: float((own.values != 0).sum()) / len(sample)
        for own in sample.blocks
        if own.kind == "sparse"
    }
    found = list(_table_offers(sample, table)) if table else []
    for place, block in enumerate(sample.blocks):
        if place not in table:
            cells = words[block.origin] if block.origin and block.origin in words else None
            plain = Selection((place,), "counts" if block.kind == "sparse" else "encoded")
            width = flatten(block.values).shape[1]
            found.append(
                Offer(block.name, plain, block.origin or block.name, width if cells is None else cells)
            )
    return found


def _is_table(block: Block) -> bool:
    return block.kind in ("numbers", "sparse") and not block.origin


def _table_offers(sample: Features, blocks: tuple[int, ...]) -> Iterator[Offer]:
    cells = sparse.csr_array(Selection(blocks, "counts")(sample), copy=True)
    cells.eliminate_zeros()
    sources, one_hot = _sources(sample.only(blocks), cells)
    filled = np.bincount(cells.indices, minlength=cells.shape[1]) / cells.shape[0]
    # Dense blocks have had their rare columns blanked, but a table's knots would show those of a sparse one.
    kinds = np.concatenate([[own.kind] * own.values.shape[1] for own in sample.only(blocks).blocks])
    tabular = (kinds != "sparse") | (filled * cells.shape[0] >= LEAST_ROWS)
    categories, others = np.flatnonzero(one_hot), np.flatnonzero(~one_hot)

    def offer(name: str, columns: np.ndarray, origin: str, as_counts: bool, last: int = 0) -> Offer:
        whole = np.array_equal(columns, np.arange(cells.shape[1]))
        plain = Selection(blocks, "counts" if as_counts else "table", None if whole else columns)
        if as_counts:
            return Offer(name, plain, origin, float(filled[columns].sum()))
        named = tuple(sources[columns].tolist())
        return Offer(name, plain, origin, len(set(named[-last:])), named, last)

    counts, measures = _counts_and_measures(cells[:, others], filled[others])
    counts, measures = others[counts], others[measures & tabular[others]]
    if len(measures):
        yield offer("columns", measures, "columns", False)
    if len(counts) or (len(others) and not len(measures)):
        apart = len(counts) and not np.isin(counts, measures).any()
        yield offer("columns", counts if len(counts) else others, "counts" if apart else "columns", True)
    if len(categories) > MAX_DENSE_WIDTH or (len(categories) and not tabular[categories].any()):
        yield offer("categories", categories, "categories", True)
    elif len(categories := categories[tabular[categories]]):
        # One idle category splits every cluster, which is why the measurements are also studied alone.
        name = "columns" if len(measures) else "categories"
        yield offer(name, np.append(measures, categories), "categories", False, len(categories))


def _sources(table: Features, cells: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The input column behind each feature, and which features are one-hot."""
    sources = np.array([source_column(name) for name in table.columns], object)
    one_hot = np.concatenate([[own.name == "categories"] * own.values.shape[1] for own in table.blocks])
    others = np.flatnonzero(~one_hot)
    for run in one_hot_runs(cells[:, others]) if len(others) else ():
        sources[others[run]], one_hot[others[run]] = sources[others[run[0]]], True
    return sources, one_hot


def _counts_and_measures(cells: sparse.csr_array, filled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which columns to study as counts, and which as a table."""
    every, usual = np.ones(len(filled), bool), filled > 0.9
    if len(filled) < LEAST_COUNTS:
        return ~every, every
    if (~usual).sum() >= LEAST_COUNTS and filled[~usual].mean() < SPARSE_DENSITY:
        # A few measurements would be lost among many flags or words. Common words are no measurements.
        usual &= _unlike(cells, ~usual)
        return ~usual, usual if usual.any() else every & (len(filled) <= MOST_EMPTY_COLUMNS)
    density = filled.mean()
    counts = cells.data.min() > 0 and (density < 0.4 or _vary_as_counts(cells.data))
    return every & counts, every & (not counts or density > 0.5 or len(filled) <= MOST_THIN_COLUMNS)


def _unlike(cells: sparse.csr_array, others: np.ndarray) -> np.ndarray:
    """Which columns mostly hold values that the `others` do not: out of their range, or fractions."""
    values, known = cells.data, cells.data[others[cells.indices]]
    odd = (values < known.min(initial=1) - 1e-3) | (values > known.max(initial=1) + 1e-3)
    if _are_whole(known).all():
        odd |= ~_are_whole(values)
    return np.bincount(cells.indices, odd, cells.shape[1]) > cells.shape[0] / 2


def _are_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - values.round()) < 0.01


def _vary_as_counts(values: np.ndarray) -> bool:
    """Whole numbers with a long tail."""
    return bool(_are_whole(values).all() and values.mean() > 1.3 * np.median(values))
