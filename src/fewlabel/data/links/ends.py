"""Which two columns of an edge list are its ends: by their names, and by which of them hold ids."""

from itertools import combinations

import polars as pl

from fewlabel.data.columns.names import find_columns
from fewlabel.data.files.ids import counts_rows, id_keys, positions
from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.links.names import is_attribute, is_own_id, named_ends, words
from fewlabel.errors import InputError

SAMPLE_LINKS = 20_000
MOST_COLUMNS = 50


def find_ends(table: Table, headed: bool, ids: pl.Series | None, given: str | None) -> tuple[str, str]:
    if given:
        names = find_columns(given.split(","), table.columns, table.path.name)
        if len(set(names)) != 2:
            raise InputError("--ends takes two columns, with a comma between them.")
        return names[0], names[1]
    sample = table.cells[:, :MOST_COLUMNS].gather_every(len(table) // SAMPLE_LINKS + 1)
    usable = (own for own in sample if not own.dtype.is_nested() and own.dtype != pl.Binary)
    columns = {own.name: id_keys(own) for own in usable if not is_blank(own).all()}
    if len(columns) < 2:
        raise InputError(f"{table.path.name} has one column. An edge list needs two ids a row.")
    names = list(columns)
    known = {name: _known(cells, ids) for name, cells in columns.items()}
    if headed and (named := named_ends(names)) and (any(known[n] for n in named) or not any(known.values())):
        return named
    held = sum(count > 0 for count in known.values())
    numbering = [name for name in names if headed and (is_own_id(name) or name == "column 1")]
    # Each group of columns is set aside in turn, as long as two remain.
    for unlikely in (
        [name for name in names if headed and is_attribute(name)],
        [name for name in names if not known[name] and columns[name].str.contains(r"^-?\d*[.,]\d+$").any()],
        [name for name in numbering if columns[name].is_unique().all()],
        [name for name in names[:1] if counts_rows(table.cells[name]) and _numbers_links(name, columns)],
        [name for name in names if not known[name] and _is_type(name, columns)],
        [name for name in names if headed and not known[name] and held >= 2],
        [name for name in names if headed and not {"id", "node"} & set(words(name))],
    ):
        kept = [name for name in names if name not in unlikely]
        names = kept if len(kept) >= 2 else names
    if headed and len(names) > 2:
        names = _clearly_first(table, {name: known[name] or columns[name].n_unique() for name in names})
    return names[0], names[1]


def _known(cells: pl.Series, ids: pl.Series | None) -> int:
    """How many of the table's ids a column holds; none if they are a stray few of its values."""
    values = cells.drop_nulls().unique()
    count = 0 if ids is None else int((positions(values, ids) >= 0).sum())
    return count if 10 * count >= len(values) else 0


def _numbers_links(name: str, columns: dict[str, pl.Series]) -> bool:
    """Whether two other columns hold the same nodes, and fewer of them than this one has values."""
    values = [set(cells) for other, cells in columns.items() if other != name]
    return any(
        3 * len(a & b) > len(a | b) > 2 and 1.2 * len(a | b) < len(columns[name])
        for a, b in combinations(values, 2)
    )


def _is_type(name: str, columns: dict[str, pl.Series]) -> bool:
    """A few words, such as KNOWS and LIKES, that no other column holds."""
    own, others = columns[name].unique(), [cells for other, cells in columns.items() if other != name]
    few = len(own) <= 2 or all(2 * len(own) <= cells.n_unique() for cells in others[:2])
    shared = any(own.is_in(cells.implode()).any() for cells in others)
    return few and not shared and not own.str.contains(r"^-?\d+$").all()


def _clearly_first(table: Table, counts: dict[str, int]) -> list[str]:
    """The two columns with by far the most ids, or the first two if none has more."""
    names, ranked = list(counts), sorted(counts, key=counts.__getitem__, reverse=True)
    if 2 * counts[ranked[2]] > counts[ranked[1]] and set(ranked[:2]) != set(names[:2]):
        raise InputError(
            f"In {table.path.name}, any of {', '.join(map(repr, names[:5]))} could be the ends of "
            "a link. Name the two with --ends COLUMN,COLUMN."
        )
    return [name for name in names if name in ranked[:2]]
