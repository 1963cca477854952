"""From an edge list's ids to positions. Nodes that the table lacks are numbered after its rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.files.ids import examples, positions, unknown_ids
from fewlabel.data.files.table import Table
from fewlabel.errors import InputError

# Put before the ids of another kind of thing, so that film 3 is not user 3.
OTHER_KIND = "\x1f"
ENDS = ("source", "target")


@dataclass(frozen=True, eq=False)
class Links:
    """`edges` has two positions a link, and perhaps a weight. `outside` names the nodes past the rows.

    `row_end` is the file's name for the rows' column, where the other holds another kind of thing.
    """

    edges: np.ndarray
    outside: pl.Series
    notes: tuple[str, ...]
    row_end: str | None = None


def numbered_links(file: Table, ids: pl.Series, other_end: str | None) -> Links:
    """An outside node is kept only if it lies on a way from one row to another."""
    ends = [OTHER_KIND + file.cells[end] if end == other_end else file.cells[end] for end in ENDS]
    pairs = np.column_stack([positions(end, ids) for end in ends])
    weights = [file.cells["weight"].to_numpy()] if "weight" in file.cells else []
    if (inside := pairs.min(axis=1) >= 0).all():
        return Links(np.column_stack([pairs, *weights]), ids.clear(), file.notes)

    rows, unknown = len(ids), [end.filter(pairs[:, place] < 0) for place, end in enumerate(ends)]
    # Sorted, so that the order of the file's lines changes nothing.
    names = pl.concat(unknown).drop_nulls().unique().sort()
    for place, own in enumerate(unknown):
        numbers = own.cast(pl.Enum(names)).to_physical().cast(pl.Int64) + rows
        pairs[pairs[:, place] < 0, place] = numbers.fill_null(-1).to_numpy()
    usable = pairs.min(axis=1) >= 0
    between = _between_rows(pairs[usable & ~inside], rows, rows + len(names))
    kept = usable & between[pairs].all(axis=1)

    dropped, passing = int((~kept).sum()), int((kept & ~inside).sum())
    lost = pl.concat(own.filter(~kept).head(100) for own in ends)
    lost = _plain(lost.filter(positions(lost, ids) < 0))
    if 2 * dropped > len(file) and 10 * passing < len(file):
        raise InputError(unknown_ids(file, dropped, len(file), "edges", lost, ids))
    if dropped:
        why = "to things that only one row has" if other_end else "for unknown ids"
        file = file.noting(f"dropped {dropped:,} of {len(file):,} edges {why}, such as {examples(lost)}.")
    if len(outside := names.filter(between[rows:])):
        what = "things of another kind" if other_end else "nodes that the table lacks"
        file = file.noting(
            f"rows are linked through {len(outside):,} {what}, such as {examples(_plain(outside))}."
        )
    renumbered = (np.cumsum(between) - 1)[pairs[kept]]
    return Links(np.column_stack([renumbered, *(own[kept] for own in weights)]), outside, file.notes)


def _between_rows(pairs: np.ndarray, rows: int, size: int) -> np.ndarray:
    """For each node, whether it is a row or in a group of outside nodes that touches at least two rows."""
    near, far = pairs.min(axis=1), pairs.max(axis=1)
    touch = near < rows
    links = sparse.coo_array((np.ones((~touch).sum()), (near[~touch], far[~touch])), (size, size))
    count, groups = sparse.csgraph.connected_components(links, directed=False)
    lowest, highest = np.full(count, size), np.full(count, -1)
    np.minimum.at(lowest, groups[far[touch]], near[touch])
    np.maximum.at(highest, groups[far[touch]], near[touch])
    return (lowest < highest)[groups] | (np.arange(size) < rows)


def _plain(names: pl.Series) -> pl.Series:
    return names.str.strip_prefix(OTHER_KIND)
