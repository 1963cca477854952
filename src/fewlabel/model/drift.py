"""Which columns of new rows have moved since the fit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from fewlabel.data.features import Block, Features, source_column

SAMPLE, SAMPLE_CELLS, FEWEST_ROWS = 5000, 2**21, 10
# In standard deviations of the fitted rows: a mean that moves by this, or values that spread to this.
LEAST_SHIFT, LEAST_SPREAD = 0.3, 2.0
# Standard scores are clipped, so that no single row moves a mean.
MOST_SCORE = 4


@dataclass(frozen=True, eq=False)
class Moments:
    """The sum and the sum of squares of each watched feature, over some `rows`."""

    rows: int
    sums: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, features: Features) -> Self:
        width = sum(block.values.shape[1] for block in _watched(features))
        count = max(200, min(SAMPLE, SAMPLE_CELLS // max(1, width)))
        sample = features[:: len(features) // count + 1]
        parts = [_clipped(block.without_rare().without_dates()) for block in _watched(sample)]
        sums = (np.concatenate([[], *((own**power).sum(axis=0) for own in parts)]) for power in (1, 2))
        return cls(len(sample), *sums)

    def __add__(self, other: Moments) -> Moments:
        return Moments(self.rows + other.rows, self.sums + other.sums, self.squares + other.squares)

    @property
    def means(self) -> np.ndarray:
        return self.sums / self.rows


@dataclass(frozen=True, eq=False)
class Profile:
    """The fitted rows' `moments`. `owners` says which of the `columns` each feature comes from."""

    columns: tuple[str, ...]
    owners: np.ndarray
    moments: Moments

    @classmethod
    def of(cls, features: Features) -> Self | None:
        names = [name for block in _watched(features) for name in _column_names(block)]
        if not names or len(features) < FEWEST_ROWS:
            return None
        places = {name: place for place, name in enumerate(dict.fromkeys(names))}
        return cls(tuple(places), np.array([places[name] for name in names], np.int32), Moments.of(features))

    def moved(self, new: Moments) -> list[str]:
        """The most moved first. A column's features count together, and chance is allowed for."""
        old = self.moments
        if new.rows < FEWEST_ROWS:
            return []
        shifts, variances, squares = (
            np.bincount(self.owners, own)
            for own in (
                np.square(new.means - old.means),
                old.squares / old.rows - np.square(old.means),
                new.squares / new.rows - np.square(new.means),
            )
        )
        # A rare flag has next to no variance, and one row more would seem to move it.
        variances = variances + np.maximum(squares, variances) * 2 / new.rows + 1e-9
        chance = 3 * np.sqrt(1 / new.rows + 1 / old.rows)
        excess = np.maximum(
            np.sqrt(shifts / variances) / max(LEAST_SHIFT, LEAST_SHIFT / 2 + chance),
            np.sqrt(squares.clip(0) / np.maximum(variances, 1)) / (LEAST_SPREAD + chance),
        )
        return [self.columns[own] for own in np.argsort(-excess, kind="stable") if excess[own] > 1]


def _watched(features: Features) -> list[Block]:
    """A text is watched by its embedding, since single words come and go."""
    return [
        block
        for block in features.blocks
        if block.kind in ("numbers", "embedding")
        or (block.kind == "sparse" and block.columns and not block.origin)
    ]


def _column_names(block: Block) -> list[str]:
    if block.kind == "embedding":
        return [block.origin or block.name] * block.values.shape[1]
    return [source_column(name) for name in block.columns]


def _clipped(block: Block) -> np.ndarray | sparse.csr_array:
    values = block.values.astype(np.float64)
    cells = values if isinstance(values, np.ndarray) else values.data
    np.clip(cells, -MOST_SCORE, MOST_SCORE, out=cells)
    return values
