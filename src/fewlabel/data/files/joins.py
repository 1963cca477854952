"""Finding the table's row for each row of a label file. An id is believed only if the cells agree with it."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import polars as pl
import scipy

from fewlabel.data.files.same_cells import comparable

CHANCE = 0.01
LEAST_PREFIX, MOST_EDITS = 10, 200


@dataclass(frozen=True, eq=False)
class Join:
    """`rows` has -1 for no match. `clashes` marks the rows whose id names a row with other cells, mostly in
    `clashing_column`. The join is `settled` unless nothing tells whether those ids or cells are right."""

    rows: np.ndarray
    clashes: np.ndarray
    clashing_column: int = 0
    settled: bool = True


@dataclass(frozen=True, eq=False)
class _Shared:
    """A column of both files, as hashes. It is `found` if the table has most of the file's cells somewhere.

    A cell `differs` from that of its id's row, and may yet be `near` to it, as after a correction.
    """

    theirs: np.ndarray
    ours: np.ndarray
    differs: np.ndarray
    near: np.ndarray
    found: bool
    is_text: bool

    @classmethod
    def of(cls, theirs: pl.Series, ours: pl.Series, by_id: np.ndarray) -> _Shared:
        theirs, ours = comparable(theirs, ours)
        named, filled = ours.gather(by_id), theirs.filter(theirs != "")
        cut_short = (theirs.str.len_chars() >= LEAST_PREFIX) & pl.select(
            pl.lit(named).str.starts_with(pl.lit(theirs))
        ).to_series()
        differs = ((theirs != named) & (theirs != "") & (named != "") & ~cut_short).to_numpy() & (by_id >= 0)
        found = 2 * filled.is_in(ours.implode()).sum() > len(filled)
        is_text = 2 * filled.str.contains(r"\p{L}{2}|[^\x00-\x7f]").sum() > len(
            filled
        ) and 4 * ours.n_unique() > len(ours)
        near = np.zeros(len(by_id), bool)
        for row in np.flatnonzero(differs & is_text)[:MOST_EDITS].tolist():
            near[row] = (
                SequenceMatcher(None, theirs[row][:500], named[row][:500], autojunk=False).ratio() > 0.85
            )
        return cls(theirs.hash().to_numpy(), ours.hash().to_numpy(), differs, near, found, is_text)


def join(
    by_id: np.ndarray, pairs: list[tuple[pl.Series, pl.Series]], whole_rows: bool, has_ids: bool
) -> Join:
    """`by_id` is the row that each id names, or -1. `pairs` are the columns of the file that the table has.

    With `whole_rows` those are all its columns, so rows that they cannot tell apart are interchangeable.
    """
    named = by_id >= 0
    if not pairs or (named.all() and all(_equal(theirs, ours.gather(by_id)) for theirs, ours in pairs)):
        return Join(by_id, np.zeros(len(by_id), bool))
    shared = [_Shared.of(*pair, by_id) for pair in pairs]
    clashes, worst = _any_differs(shared, named), int(np.argmax([own.differs.sum() for own in shared]))
    found = [own for own in shared if own.found]
    # A few numbers may match by chance in a file about other rows.
    if 2 * len(found) > len(shared) or any(own.is_text for own in found):
        rows = _by_cells(found, by_id, whole_rows and len(found) == len(shared), has_ids)
        if rows is not None and (4 * (rows >= 0).sum() >= 3 * len(rows) or not named.any()):
            return Join(rows, clashes, worst)
    # Some columns have changed since, or a spreadsheet has spoiled them. The others may vouch for the ids.
    steady = [own for own in shared if own.differs.sum() <= max(1, named.sum() // 10)]
    if (named.any() and not clashes.any()) or (steady and _beyond_chance(steady, by_id)):
        rows = _by_cells(steady, by_id, False, has_ids)
        if rows is not None or not _shifted(steady, by_id):
            return Join(np.where(_edited(steady, by_id), by_id, -1) if rows is None else rows, clashes, worst)
    return Join(np.where(clashes, -1, by_id), clashes, worst, settled=False)


def _equal(theirs: pl.Series, ours: pl.Series) -> bool:
    return theirs.dtype == ours.dtype and theirs.equals(ours)


def _any_differs(columns: list[_Shared], named: np.ndarray) -> np.ndarray:
    return named & np.logical_or.reduce([own.differs for own in columns])


def _signatures(columns: list[_Shared]) -> tuple[np.ndarray, np.ndarray]:
    theirs, ours = (pl.DataFrame([getattr(own, side) for own in columns]) for side in ("theirs", "ours"))
    return theirs.hash_rows().to_numpy(), ours.hash_rows().to_numpy()


def _by_cells(
    columns: list[_Shared], by_id: np.ndarray, whole_rows: bool, has_ids: bool
) -> np.ndarray | None:
    """Each row's id stands if these cells agree, and else the cells find its row. None if they cannot."""
    named, (theirs, ours) = by_id >= 0, _signatures(columns)
    telling = any(own.is_text for own in columns) or pl.Series(ours).n_unique() >= 0.9 * len(ours)
    # Ids tell look-alike rows apart, so in a file with ids those are not interchangeable.
    if not telling and (has_ids or not whole_rows):
        return None
    rows = np.where(_any_differs(columns, named), -1, by_id)
    left = rows < 0
    rows[left] = _by_signature(theirs[left], ours, rows[~left], whole_rows)
    renumbered = (named & left & (rows >= 0)).any()
    if not renumbered and 2 * (named & left).sum() <= named.sum():
        return np.where((rows < 0) & _edited(columns, by_id), by_id, rows)
    # With the ids in doubt, a blank cell no longer counts as agreeing.
    return np.where(left | (theirs == ours[rows]), rows, _by_signature(theirs, ours, rows[:0], False))


def _edited(columns: list[_Shared], by_id: np.ndarray) -> np.ndarray:
    """Whether each row is the one it was, or may have been deleted, leaving its id to the next.

    A deletion would have moved all later rows too; and an edit leaves much of a row as it was.
    """
    last_unmoved = by_id[~_any_differs(columns, by_id >= 0)].max(initial=-1)
    chance = np.ones(len(by_id))
    for own in columns:
        chance *= np.where(own.differs, np.where(own.near, 0, 1), _shares(own.ours, by_id))
    return (by_id <= last_unmoved) | (chance < 0.1)


def _shares(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How common each of the rows' values is."""
    distinct, counts = np.unique(values, return_counts=True)
    return counts[distinct.searchsorted(values[rows])] / len(values)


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
    chosen = pl.when((row.list.len() == 1) | interchangeable).then(row.list.get(turn))
    return found.select(chosen.cast(pl.Int64).fill_null(-1)).to_series().to_numpy()


def _beyond_chance(columns: list[_Shared], by_id: np.ndarray) -> bool:
    """Whether more rows agree with their ids than would with rows picked at random."""
    named, ours = by_id >= 0, _signatures(columns)[1]
    if not named.any():
        return False
    chance = _shares(ours, by_id[named]).mean()
    agreeing = int((named & ~_any_differs(columns, named)).sum())
    return bool(scipy.special.bdtrc(agreeing - 1, int(named.sum()), chance) < CHANCE)


def _shifted(columns: list[_Shared], by_id: np.ndarray) -> bool:
    """Whether a row seems to have been deleted or added: from the first clash on, all fit a neighbour."""
    named, (theirs, ours) = by_id >= 0, _signatures(columns)
    if not (clashes := _any_differs(columns, named)).any():
        return False
    later = by_id >= by_id[clashes].min()
    return any(
        (theirs[later] == ours.take(by_id[later] + step, mode="clip")).all() for step in (-2, -1, 1, 2)
    )
