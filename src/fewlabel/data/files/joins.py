"""Finding the table's row for each row of a label file. An id is believed only if the cells agree with it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.data.files.same_cells import comparable


@dataclass(frozen=True, eq=False)
class Join:
    """`rows` has -1 for no match. `clashes` marks the rows whose id names a row with other cells."""

    rows: np.ndarray
    clashes: np.ndarray
    columns_identify: bool = True
    clashing_column: int = 0


@dataclass(frozen=True, eq=False)
class _Shared:
    """A column of both files, as hashes."""

    theirs: np.ndarray
    ours: np.ndarray
    found: bool
    is_text: bool

    @classmethod
    def of(cls, theirs: pl.Series, ours: pl.Series) -> "_Shared":
        theirs, ours = comparable(theirs, ours)
        filled = theirs.filter(theirs != "")
        found = 2 * filled.is_in(ours.implode()).sum() > len(filled)
        is_text = 2 * filled.str.contains(r"\p{L}{3}|[^\x00-\x7f]").sum() > len(filled) and _mostly_distinct(
            ours
        )
        return cls(theirs.hash().to_numpy(), ours.hash().to_numpy(), found, is_text)


def join(by_id: np.ndarray, pairs: list[tuple[pl.Series, pl.Series]], whole_rows: bool) -> Join:
    """`by_id` is the row that each id names, or -1. `pairs` are the columns of the file that the table has.

    With `whole_rows` those are all its columns, so rows that they cannot tell apart are interchangeable.
    """
    named = by_id >= 0
    if not pairs or (named.all() and all(_equal(theirs, ours.gather(by_id)) for theirs, ours in pairs)):
        return Join(by_id, np.zeros(len(by_id), bool))
    shared = [_Shared.of(*pair) for pair in pairs]
    differ = np.array([(own.theirs != own.ours[by_id]) & named for own in shared])
    clashes, worst = np.logical_or.reduce(differ), int(differ.sum(axis=1).argmax())

    # Columns that single out each id's row vouch for the ids, although other columns have changed since.
    agreeing = [own for own, wrong in zip(shared, differ, strict=True) if 10 * wrong.sum() < named.sum()]
    vouched = _identify(agreeing)
    used = agreeing if vouched else [own for own in shared if own.found]
    identify = _identify(used) or (whole_rows and len(used) == len(shared))
    # A few numbers may match by chance in a file about other rows.
    if not identify or not (vouched or 2 * len(used) > len(shared) or any(own.is_text for own in used)):
        return Join(np.where(clashes, -1, by_id), clashes, False, worst)

    theirs, ours = _signatures(used)
    rows = np.where(named & (theirs == ours[by_id]), by_id, -1)
    left = rows < 0
    rows[left] = _by_signature(theirs[left], ours, rows[~left], whole_rows and len(used) == len(shared))
    renumbered = (named & left & (rows >= 0)).any()
    if not renumbered and 2 * (named & left).sum() <= named.sum():  # Then these rows were only edited.
        rows = np.where(rows < 0, by_id, rows)
    return Join(rows, clashes, True, worst)


def _equal(theirs: pl.Series, ours: pl.Series) -> bool:
    return theirs.dtype == ours.dtype and theirs.equals(ours)


def _mostly_distinct(cells: pl.Series) -> bool:
    return 2 * cells.n_unique() > len(cells)


def _identify(columns: list[_Shared]) -> bool:
    return bool(columns) and _mostly_distinct(pl.Series(_signatures(columns)[1]))


def _signatures(columns: list[_Shared]) -> tuple[np.ndarray, np.ndarray]:
    theirs, ours = (
        pl.DataFrame(side).hash_rows().to_numpy()
        for side in zip(*((c.theirs, c.ours) for c in columns), strict=True)
    )
    return theirs, ours


def _by_signature(
    theirs: np.ndarray, ours: np.ndarray, taken: np.ndarray, interchangeable: bool
) -> np.ndarray:
    """The one row with each signature. Interchangeable rows are dealt out in order, the untaken first."""
    row, key = pl.col("row"), pl.col("key")
    candidates = (
        pl.DataFrame({"key": ours}).with_row_index("row").filter(key.is_in(pl.Series(theirs).implode()))
    )
    groups = (
        candidates.sort(row.is_in(pl.Series(taken, dtype=pl.UInt32).implode()), row).group_by("key").agg(row)
    )
    found = pl.DataFrame({"key": theirs}).join(groups, "key", "left", maintain_order="left")
    turn = pl.min_horizontal(pl.int_range(pl.len()).over(key), row.list.len() - 1)
    chosen = pl.when(row.list.len() == 1 if not interchangeable else True).then(row.list.get(turn))
    return found.select(chosen.cast(pl.Int64).fill_null(-1)).to_series().to_numpy()
