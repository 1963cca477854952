"""Whether an edge list joins rows to rows, or rows to another kind of thing, whose ids may look the same."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fewlabel.data.files.ids import positions
from fewlabel.data.links.edge_lists import EdgeList
from fewlabel.data.links.names import are_one_kind, nouns, words
from fewlabel.data.links.row_links import ENDS
from fewlabel.errors import InputError


def other_end(
    edges: EdgeList, ids: pl.Series | None, row_names: Sequence[str], given: int | None
) -> str | None:
    """The column whose ids are not the rows', or None. `row_names` are what the rows are called."""
    kinds = given or edges.kinds or _count_kinds(edges, ids)
    if kinds == 1:
        return None
    if edges.kinds == 2 and ids is None:
        return "target"
    for name in row_names:
        if sum(named := [bool(nouns(end) & nouns(name)) for end in edges.ends]) == 1:
            return ENDS[named.index(False)]
    values = [edges.table.cells[name].drop_nulls().unique() for name in ENDS]
    if ids is not None:
        # The rows' end holds most of the table's ids, and little else.
        found = [int((positions(own, ids) >= 0).sum()) for own in values]
        overlap = [count / (len(own) + len(ids) - count) for count, own in zip(found, values, strict=True)]
        if abs(overlap[0] - overlap[1]) > 0.1:
            return ENDS[int(np.argmin(overlap))]
    if given or edges.kinds or ids is None:
        return "target"
    raise InputError(
        f"{edges.table.path.name} links {edges.ends[0]!r} to {edges.ends[1]!r}, and either could be "
        "the table's rows. Add --kinds 2, and --ends COLUMN,COLUMN with the rows' column first."
    )


def _count_kinds(edges: EdgeList, ids: pl.Series | None) -> int:
    by_name, cells = are_one_kind(*edges.ends), edges.table.cells
    if by_name and any(edges.ends):
        return 1
    ends = [cells[name].drop_nulls() for name in ENDS]
    if not all(own.head(1000).str.contains(r"^\d{1,18}$").all() for own in ends):
        return 2 if not by_name and ids is not None and _share_little(ends, ids) else 1
    pairs = cells.select(pl.col(ENDS).cast(pl.Int64, strict=False)).drop_nulls()
    loops = pairs.filter(pl.col("source") == pl.col("target"))["source"].n_unique()
    if by_name and not loops:
        return 1
    first, second = (pairs[name].unique() for name in ENDS)
    shared = first.is_in(second.implode()).sum()
    if not shared:  # Then no id is in doubt, and every node can have a row.
        return 1 if ids is None or by_name is not False else 2
    fewer, more = sorted(map(len, (first, second)))
    nodes = pl.concat([first, second]).unique().to_numpy()
    # Ids that are few within their range would not coincide by chance.
    if len(nodes) < 0.05 * (np.ptp(nodes) + 1) and 5 * shared > fewer:
        return 1
    if by_name is False:
        return 2
    # A thing is seldom linked to itself, but user 3 may well have seen film 3.
    chance_loops = 0 < loops < fewer / 2 and loops >= _expected_loops(pairs) / 4
    tops = sorted(int(np.max(own.to_numpy())) for own in (first, second))
    ranges_differ = tops[0] < 0.85 * tops[1] and fewer < 0.85 * more
    if by_name is None and chance_loops and ranges_differ:
        return 2
    both_named_ids = all("id" in words(end) for end in edges.ends)
    plain = not (chance_loops and ranges_differ and fewer > 10)
    if plain if by_name else _mutual(pairs) or not (chance_loops or ranges_differ or both_named_ids):
        return 1
    named = " and ".join(map(repr, edges.ends)) if any(edges.ends) else "its two columns"
    raise InputError(
        f"In {edges.table.path.name}, the ids of {named} may name one kind of thing, as friends do, "
        "or two, as users and films do. Say which with --kinds 1 or --kinds 2."
    )


def _share_little(ends: list[pl.Series], ids: pl.Series) -> bool:
    """Whether one end is hardly ever a row, as with a tag that happens to be a user's name too."""
    return any((positions(own.unique(), ids) >= 0).mean() < 0.2 for own in ends)


def _expected_loops(pairs: pl.DataFrame) -> float:
    """If the two columns were paired at random."""
    first, second = (pairs[name].alias("id").value_counts() for name in ENDS)
    both = first.join(second, "id").cast(pl.Float64)
    return float((both["count"] * both["count_right"]).sum()) / len(pairs)


def _mutual(pairs: pl.DataFrame) -> bool:
    """Whether most links are listed both ways."""
    return 2 * len(pairs.join(pairs, left_on=ENDS, right_on=ENDS[::-1], how="semi")) > len(pairs)
