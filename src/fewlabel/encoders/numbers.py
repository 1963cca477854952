"""Numeric columns: standardised, or kept sparse where they are mostly zero."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fewlabel.data.columns.ids import numbered_columns
from fewlabel.data.features import LEAST_ROWS, SPARSE_DENSITY, Block, Matrix
from fewlabel.encoders.memory_maps import allocate, is_mapped
from fewlabel.errors import InputError

# Small enough that the float64 working copies stay in the processor's cache.
CHUNK_CELLS = 1 << 16
# In fewer rows, every column would be one in which few stand out.
TOY_ROWS = 10
# Its square still fits a double.
MOST_SIZE = 1e140


@dataclass(frozen=True, eq=False)
class NumberScaler:
    """Maps the `kept` columns to (x - centre) / scale, and missing values to zero.

    `rare` are the places of those in which only a row or two stand out, as their mean and scale would show.
    """

    names: tuple[str, ...]
    kept: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    mostly_zero: bool
    rare: tuple[int, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.names[i] for i in self.kept)

    def without_rare(self) -> NumberScaler:
        rare = np.isin(np.arange(len(self.kept)), self.rare)
        return replace(
            self, centre=np.where(rare, 0, self.centre), scale=np.where(rare, np.inf, self.scale), rare=()
        )

    def encode(self, values: np.ndarray, names: tuple[str, ...]) -> Block:
        """`values` holds the kept columns, alone or among the others."""
        kept = slice(None) if len(names) == len(self.kept) else self.kept
        encoded = allocate((len(values), len(self.kept)), on_disk=is_mapped(values))
        missing = np.zeros(len(values), bool)
        for rows in _chunks(values):
            chunk = values[rows][:, kept] - self.centre
            if not np.isfinite(chunk.sum()):
                check_finite(values, names, rows)
                missing[rows] = np.isnan(chunk).all(axis=1)
                chunk[np.isnan(chunk)] = 0
            np.divide(chunk, self.scale, out=encoded[rows], casting="same_kind")
        unit = np.nan_to_num(self.scale, posinf=0)
        block = Block("numbers", "columns", encoded, self.columns, missing, self.rare, "", self.centre, unit)
        return replace(block, kind="sparse", values=sparse.csr_array(encoded)) if self.mostly_zero else block


def fit_numbers(
    values: np.ndarray, names: tuple[str, ...], never_ids: Collection[str], may_be_all_ids: bool
) -> tuple[NumberScaler, dict[str, str]]:
    """The scaler, and the reason for each column that it leaves out."""
    low, high = np.fmin.reduce(values).astype(float), np.fmax.reduce(values).astype(float)
    if np.isinf(low).any() or np.isinf(high).any():
        check_finite(values, names)
    varies, sizes = high > low, np.maximum(high, -low)
    if (extreme := varies & ((sizes > MOST_SIZE) | (sizes < 1 / MOST_SIZE))).any():
        raise InputError(
            f"Column {names[extreme.argmax()]!r} reaches {sizes[extreme][0]:.3g}, which is too far from 1 to "
            "compute with. Change its unit, or leave such cells blank."
        )
    ids = varies & numbered_columns(values, names) & np.array([name not in never_ids for name in names], bool)
    if not may_be_all_ids and (ids == varies).all():
        ids[:] = False
    kept = np.flatnonzero(varies & ~ids)
    reasons = {names[i]: "an id or row number" for i in np.flatnonzero(ids)}
    reasons |= {names[i]: "empty" if np.isnan(low[i]) else "constant" for i in np.flatnonzero(~varies)}

    count, non_zero, total, squares = _sums(values, low)[:, kept]
    if non_zero.sum() < SPARSE_DENSITY * count.sum():
        # The largest value itself may be one row's.
        largest = np.exp2(np.log2(sizes[kept]).round())
        rare = tuple(np.flatnonzero((non_zero < LEAST_ROWS) & (len(values) >= TOY_ROWS)).tolist())
        return NumberScaler(names, kept, np.zeros(len(kept)), largest, True, rare), reasons
    mean = total / count
    variance = squares / count - mean**2
    # Only a column with little variance for its range can have so few rows stand out.
    spiky = np.flatnonzero(variance * count <= LEAST_ROWS * np.square(high - low)[kept])
    rare = tuple(place for place in spiky.tolist() if _few_stand_out(values[:, kept[place]]))
    return NumberScaler(names, kept, low[kept] + mean, np.sqrt(variance), False, rare), reasons


def _few_stand_out(column: np.ndarray) -> bool:
    present = column[~np.isnan(column)]
    return len(column) >= TOY_ROWS and int((present != np.median(present)).sum()) < LEAST_ROWS


def _sums(values: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """By column: cells present, cells not zero, and the sum and sum of squares about `origin`."""
    sums = np.zeros((4, values.shape[1]))
    for rows in _chunks(values):
        chunk = values[rows] - origin
        total, absent = chunk.sum(axis=0), 0
        if np.isnan(total).any():
            missing = np.isnan(chunk)
            chunk[missing] = 0
            total, absent = chunk.sum(axis=0), missing.sum(axis=0)
        sums[0] += len(chunk) - absent
        sums[1] += np.count_nonzero(values[rows], axis=0) - absent
        sums[2] += total
        sums[3] += np.einsum("ij,ij->j", chunk, chunk)
    return sums


def _chunks(values: np.ndarray) -> Iterator[slice]:
    step = max(64, CHUNK_CELLS // max(1, values.shape[1]))
    return (slice(start, start + step) for start in range(0, len(values), step))


def check_finite(values: Matrix, names: tuple[str, ...] = (), rows: slice = slice(0, None)) -> None:
    if sparse.issparse(values):
        cells = sparse.coo_array(values)
        found = np.column_stack(cells.coords)[np.isinf(cells.data)]
    else:
        found = np.argwhere(np.isinf(values[rows]))
    if len(found):
        row, column = found[0][:2]
        raise InputError(
            f"Row {rows.start + row + 1} (counting from 1) has an infinity in column "
            f"{names[column] if names else f'x{column}'!r}. Replace it with a number, or leave it blank."
        )
