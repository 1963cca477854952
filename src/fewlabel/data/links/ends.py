"""Which two columns of an edge list are its ends: by their names, and by which of them hold ids."""

from itertools import combinations

import polars as pl

from fewlabel.data.columns.column_names import find_columns
from fewlabel.data.files.ids import count_found, counts_rows, id_keys
from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.links.column_words import is_attribute, is_own_id, named_ends, names_nodes, words
from fewlabel.errors import InputError

SAMPLE_LINKS = 20_000
MOST_COLUMNS = 50


def find_ends(table: Table, headed: bool, ids: pl.Series, given: str | None) -> tuple[str, str]:
    """`ids` are the table's or, without a table, those that other files use."""
    if given:
        wanted = [f"column {name}" if name.isdigit() and not headed else name for name in given.split(",")]
        if len(set(names := find_columns(wanted, table.columns, table.path.name))) != 2:
            raise InputError("--ends takes two columns, with a comma between them.")
        return names[0], names[1]
    sample = table.cells[:, :MOST_COLUMNS].gather_every(len(table) // SAMPLE_LINKS + 1)
    usable = (own for own in sample if not own.dtype.is_nested() and own.dtype != pl.Binary)
    columns = {own.name: id_keys(own) for own in usable if not is_blank(own).all()}
    if len(columns) < 2:
        raise InputError(f"{table.path.name} has one column. An edge list needs two ids a row.")
    names = list(columns)
    plain = names[0], names[1]
    if len(names) == 2:
        return next(iter(named_ends(names) + named_ends(names, loosely=True)), plain)
    known = {name: count_found(own.drop_nulls().unique(), ids) for name, own in columns.items()}
    holding = [name for name in names if 2 * known[name] >= max(known.values())]
    for pair in sorted(named_ends(names), key=lambda pair: -len(set(pair) & set(holding))):
        if set(pair) & set(holding):
            return pair
    plain = _likeliest(table, _candidates(table, headed, columns, known), known, columns)

    def nodes(pair: tuple[str, str]) -> int:
        return min(columns[name].n_unique() if name in holding else 0 for name in pair)

    # Names such as start and end count unless other columns are named for nodes, or hold far more of them.
    for pair in named_ends(names, loosely=True) if headed else []:
        stands_out = all(map(names_nodes, pair)) or not all(map(names_nodes, plain))
        if stands_out and set(pair) & set(holding) and 2 * nodes(pair) >= nodes(plain):
            return pair
    return plain


def _candidates(
    table: Table, headed: bool, columns: dict[str, pl.Series], known: dict[str, int]
) -> list[str]:
    """Without a link's own id, type and measures. Each group is set aside in turn, as long as two remain."""
    names = list(columns)
    numbering = [name for name in names if headed and (is_own_id(name) or name == "column 1")]
    numbering += [
        name for name in names[:1] if "id" in words(name) and any(known.values()) and not known[name]
    ]
    for unlikely in (
        [name for name in names if headed and is_attribute(name)],
        [name for name in names if not known[name] and columns[name].str.contains(r"^-?\d*[.,]\d+$").any()],
        [name for name in numbering if columns[name].is_unique().all()],
        [name for name in names[:1] if counts_rows(table.cells[name]) and _numbers_links(name, columns)],
        [name for name in names if not known[name] and not names_nodes(name) and _is_type(name, columns)],
    ):
        kept = [name for name in names if name not in unlikely]
        names = kept if len(kept) >= 2 else names
    return names


def _likeliest(
    table: Table, names: list[str], known: dict[str, int], columns: dict[str, pl.Series]
) -> tuple[str, str]:
    """The first column with many ids, and the first other that is named for nodes or has the same ones."""
    first = next(name for name in names if 2 * known[name] >= max(known[own] for own in names))
    others, own = [name for name in names if name != first], set(columns[first])
    shared = {name: len(own & set(columns[name])) / len(own) for name in others}
    second = next((name for name in others if names_nodes(name) or shared[name] > 0.3), others[0])
    # Counts and quantities look like small ids, so they pass an earlier column only if they are most ids.
    counts = not names_nodes(second) and columns[second].str.contains(r"^\d+$").all() and shared[second] < 0.8
    if second != others[0] and counts:
        raise InputError(
            f"In {table.path.name}, {first!r} could be linked to {others[0]!r} or to {second!r}. "
            "Name the two ends with --ends COLUMN,COLUMN."
        )
    return (first, second) if names.index(first) < names.index(second) else (second, first)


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
