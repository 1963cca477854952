"""Whether an edge list joins rows to rows, or rows to another kind of thing, whose ids may look the same."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fewlabel.data.files.ids import count_found, positions
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.links.column_words import are_one_kind, are_people, nouns, words
from fewlabel.data.links.edge_lists import EdgeList
from fewlabel.data.links.row_links import ENDS
from fewlabel.errors import InputError


def other_end(
    edges: EdgeList, sources: SourceFiles, ids: pl.Series, row_names: Sequence[str], kinds: int | None = None
) -> str | None:
    """The column whose ids are not the rows', or None. `row_names` are what the rows are called.

    `ids` are the table's or, without a table, those that have labels. `kinds` is what a fit found.
    """
    if (sources.kinds or kinds or edges.kinds or _count_kinds(edges, ids if sources.table else None)) == 1:
        return None
    if sources.kinds and sources.ends:
        return "target"
    values = [edges.table.cells[name].drop_nulls().unique() for name in ENDS]
    found = [count_found(own, ids) for own in values]
    fewer = ENDS[int(np.argmin(found))]
    if not sources.table and min(found) and not values[0].is_in(values[1].implode()).any():
        return None  # Both kinds have labels, and no id is in doubt.
    if 2 * min(found) < max(found):
        return fewer
    for name in row_names:
        if sum(named := [bool(nouns(end) & nouns(name)) for end in edges.ends]) == 1:
            return ENDS[named.index(False)]
    # The rows' end has nearly all the table's ids, and no others.
    overlap = [count / (len(own) + len(ids) - count or 1) for count, own in zip(found, values, strict=True)]
    if sources.table and max(overlap) >= 0.9 and abs(overlap[0] - overlap[1]) > 0.05:
        return ENDS[int(np.argmin(overlap))]
    if not sources.table and found[0] != found[1]:
        return fewer
    if sources.kinds or edges.kinds or not max(found):
        return "target"
    raise InputError(
        f"{edges.table.path.name} seems to link two kinds of thing, {_named(edges)}, and either could be the "
        "rows. Add --kinds 2 and --ends COLUMN,COLUMN with the rows' column first; or --kinds 1 if they are "
        "one kind."
    )


def _count_kinds(edges: EdgeList, ids: pl.Series | None) -> int:
    by_name, cells = are_one_kind(*edges.ends), edges.table.cells
    numbered = all(cells[end].drop_nulls().head(1000).str.contains(r"^\d{1,18}$").all() for end in ENDS)
    if by_name and not (numbered and (cells["source"] == cells["target"]).any()):
        return 1
    first, second = (cells[end].drop_nulls().unique() for end in ENDS)
    shared = first.is_in(second.implode()).sum()
    if numbered and shared:
        pairs = cells.select(pl.col(ENDS).cast(pl.Int64, strict=False)).drop_nulls()
        if (one := _one_kind_of_numbers(pairs, edges.ends, by_name)) is None:
            raise InputError(
                f"In {edges.table.path.name}, the ids of {_named(edges)} may name one kind of thing, as "
                "friends do, or two, as users and films do. Say which with --kinds 1 or --kinds 2."
            )
        return 1 if one else 2
    # Names do not coincide by chance, but for a few, as when a tag is also some user's name.
    if 5 * shared > min(len(first), len(second)) or _all_rows([first, second], ids):
        return 1
    return 1 if by_name is None and ids is None else 2


def _one_kind_of_numbers(pairs: pl.DataFrame, names: tuple[str, str], by_name: bool | None) -> bool | None:
    """For ends that share some numbers, which may be chance. None if nothing tells."""
    first, second = (pairs[end].unique().to_numpy() for end in ENDS)
    nodes, (fewer, more) = np.union1d(first, second), sorted(map(len, (first, second)))
    shared = fewer + more - len(nodes)
    if len(nodes) < 0.05 * (np.ptp(nodes) + 1) and 5 * shared > fewer:  # Too scattered to coincide.
        return True
    if by_name is False:
        return False
    # A thing is seldom linked to itself, but user 3 may well have seen film 3.
    loops = pairs.filter(pl.col("source") == pl.col("target"))["source"].n_unique()
    chance_loops = 0 < loops < fewer / 2 and loops >= _expected_loops(pairs) / 4
    lower, higher = sorted([first.max(), second.max()])
    ranges_differ = lower < 0.85 * higher and fewer < 0.85 * more
    if by_name:
        return None if chance_loops and ranges_differ and loops > 2 else True
    if chance_loops and (ranges_differ or (loops > 2 and not are_people(*names))):
        return False
    is_tree = not loops and more == len(pairs) and 4 * shared >= 3 * fewer
    like_keys = all("id" in words(name) for name in names) and not are_people(*names)
    return True if _mutual(pairs) or is_tree or not (chance_loops or ranges_differ or like_keys) else None


def _named(edges: EdgeList) -> str:
    return " and ".join(map(repr, edges.ends)) if any(edges.ends) else "its two columns"


def _all_rows(ends: list[pl.Series], ids: pl.Series | None) -> bool:
    """Whether the table holds both ends, as one of people and films would."""
    return ids is not None and all((positions(own.unique(), ids) >= 0).mean() > 0.2 for own in ends)


def _expected_loops(pairs: pl.DataFrame) -> float:
    """If the two columns were paired at random."""
    first, second = (pairs[name].alias("id").value_counts() for name in ENDS)
    both = first.join(second, "id").cast(pl.Float64)
    return float((both["count"] * both["count_right"]).sum()) / len(pairs)


def _mutual(pairs: pl.DataFrame) -> bool:
    """Whether most links are listed both ways."""
    return 2 * len(pairs.join(pairs, left_on=ENDS, right_on=ENDS[::-1], how="semi")) > len(pairs)
