"""Encoded features: what every encoder produces and every method reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy import sparse

type Matrix = np.ndarray | sparse.csr_array
Kind = Literal["numbers", "sparse", "embedding", "pixels"]

# Below this share of non-zeros, a sparse product beats a dense one.
SPARSE_DENSITY = 0.15
# A model holds no word, value or point that fewer rows share.
LEAST_ROWS = 3
DATE_PART = re.compile(r" \((time|month|weekday|hour)\)$")
TIME_PART = re.compile(r" \((sine|cosine)\)$")


@dataclass(frozen=True, eq=False)
class Block:
    """Float32 features of one kind, a row for each input row.

    `numbers` are centred table columns, `sparse` are uncentred and mostly zero (such as word counts),
    `embedding` are the outputs of a pretrained model, and `pixels` are rows x channels x height x width.
    `name` says in plain words what the block holds, and `columns` names each feature.
    `missing` marks the rows with no cell at all; where it is None, those are the rows of zeros.
    `rare` are the columns that too few rows have, and that a model is blind to.
    `origin` names the input column, where several blocks come from one. A table's cells were
    `values * unit + shift`. An embedding of `texts` keeps them, so that its `text_model` can be adapted.
    """

    kind: Kind
    name: str
    values: Matrix
    columns: tuple[str, ...] = ()
    missing: np.ndarray | None = None
    rare: tuple[int, ...] = ()
    origin: str = ""
    shift: np.ndarray | None = None
    unit: np.ndarray | None = None
    texts: np.ndarray | None = None
    text_model: Any = None

    def __getitem__(self, rows: np.ndarray | slice) -> Block:
        missing, texts = (None if own is None else own[rows] for own in (self.missing, self.texts))
        return replace(self, values=self.values[rows], missing=missing, texts=texts)

    def without_rare(self) -> Block:
        return replace(self._zeroed(self.rare), rare=()) if self.rare else self

    @property
    def dates(self) -> tuple[int, ...]:
        """The columns that are parts of one."""
        columns = self.columns if self.name == "columns" else ()
        return tuple(
            place for place, name in enumerate(columns) if name[-1:] == ")" and DATE_PART.search(name)
        )

    def without_dates(self) -> Block:
        """Time moves on, so a later row is no stranger for that."""
        return self._zeroed(dates) if (dates := self.dates) else self

    def _zeroed(self, columns: tuple[int, ...]) -> Block:
        values = self.values * ~np.isin(np.arange(self.values.shape[1]), columns)
        return replace(self, values=values if isinstance(values, np.ndarray) else values.tocsr())

    @property
    def cells(self) -> Matrix:
        """The values as they were given, whatever their container."""
        if self.shift is None or self.unit is None:
            return self.values
        unit, shift = self.unit.astype(np.float32), self.shift.astype(np.float32)
        if not isinstance(self.values, np.ndarray):
            return sparse.csr_array(self.values * unit)
        cells = self.values * unit + shift
        cells *= np.abs(cells) > 1e-5 * np.abs(shift)  # Rounding must not fill the zeros.
        return cells

    @property
    def blank(self) -> np.ndarray:
        return zero_rows(flatten(self.values)) if self.missing is None else self.missing


@dataclass(frozen=True)
class Oddity:
    """Cells of a column that gave no feature. `fate` says why, as in "read as missing"."""

    column: str
    fate: str
    count: int
    example: str

    @property
    def in_words(self) -> str:
        example = f" such as {self.example!r:.40}" if self.example else ""
        return f"{self.count:,}{example} {self.fate}"


def summed(oddities: Iterable[Oddity]) -> tuple[Oddity, ...]:
    """Those of several batches, as one for each column and fate."""
    totals: dict[tuple[str, str], Oddity] = {}
    for odd in oddities:
        first = totals.get((odd.column, odd.fate))
        totals[odd.column, odd.fate] = replace(first, count=first.count + odd.count) if first else odd
    return tuple(totals.values())


@dataclass(frozen=True, eq=False)
class Features:
    """Blocks stay apart so that a method can favour one; most methods read them joined, as `matrix`."""

    blocks: tuple[Block, ...]
    oddities: tuple[Oddity, ...] = ()

    def __len__(self) -> int:
        return self.blocks[0].values.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> Features:
        return Features(tuple(block[rows] for block in self.blocks))

    def only(self, blocks: tuple[int, ...]) -> Features:
        return Features(tuple(self.blocks[i] for i in blocks))

    def without_rare(self) -> Features:
        return Features(tuple(block.without_rare() for block in self.blocks))

    def without_dates(self) -> Features:
        return Features(tuple(block.without_dates() for block in self.blocks))

    @cached_property
    def matrix(self) -> Matrix:
        parts = [flatten(block.values) for block in self.blocks]
        if len(parts) == 1:
            return parts[0]
        if not any(sparse.issparse(part) for part in parts):
            return np.hstack(parts)
        return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")

    @property
    def blank(self) -> np.ndarray:
        return np.logical_and.reduce([block.blank for block in self.blocks])

    @property
    def shaped(self) -> Matrix:
        """As `matrix`, but images keep their shape."""
        return self.blocks[0].values if len(self.blocks) == 1 else self.matrix

    @property
    def columns(self) -> list[str]:
        """A name for each column of `matrix`."""
        return [
            name
            for block in self.blocks
            for name in block.columns or (f"{block.name} {i}" for i in range(flatten(block.values).shape[1]))
        ]


def flatten(values: Matrix) -> Matrix:
    return values if values.ndim == 2 else values.reshape(len(values), -1)


def dense(values: Matrix) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def zero_rows(matrix: Matrix) -> np.ndarray:
    if not isinstance(matrix, np.ndarray):
        return (matrix != 0).sum(axis=1) == 0
    # The first column settles nearly every row, without a pass over the rest.
    zero = matrix[:, 0] == 0
    zero[zero] = ~matrix[zero].any(axis=1)
    return zero


def feature_name(column: str, category: str) -> str:
    return f"{column} = {category}"


def source_column(feature: str) -> str:
    """The table column behind a feature, even if it is a category or a part of a date or time."""
    return TIME_PART.sub("", DATE_PART.sub("", feature.partition(" = ")[0]))


def stack_rows(upper: Matrix, lower: Matrix) -> Matrix:
    if sparse.issparse(upper):
        return sparse.vstack([upper, sparse.csr_array(lower)], format="csr")
    return np.concatenate([upper, lower])
