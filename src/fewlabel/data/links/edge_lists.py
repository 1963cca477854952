"""Edge lists: two ids a row and perhaps more, with or without a header."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files import excel
from fewlabel.data.files.delimited import HEAD_ROWS, read_grid
from fewlabel.data.files.first_rows import FirstRows, Header
from fewlabel.data.files.header import given_header, with_header
from fewlabel.data.files.ids import id_keys, positions
from fewlabel.data.files.other_rows import without_blank_rows
from fewlabel.data.files.read import ARRAYS, JSON, WORKBOOKS, format_of, is_parquet, read_table, reading
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.links import matrices
from fewlabel.data.links.column_words import is_heading, named_ends, weight_column
from fewlabel.data.links.ends import find_ends
from fewlabel.errors import InputError

OTHER_FORMATS = (".adjlist", ".dot", ".gdf", ".gexf", ".gml", ".graphml", ".gv", ".mtx", ".net", ".paj")
_EXPORT = "Export an edge list, with one link a line."


@dataclass(frozen=True, eq=False)
class EdgeList:
    """`table` has the ids `source` and `target`, and perhaps `weight`. `ends` are the file's names for them.

    `kinds` is 1 or 2 where the form of the file shows whether its ends are the same kind of thing.
    """

    table: Table
    ends: tuple[str, str] = ("", "")
    kinds: int | None = None


def open_edges(sources: SourceFiles) -> Table:
    """The file's cells. Those of a text file or a workbook still include any header."""
    path = sources.edges
    assert path is not None
    if format_of(path) in OTHER_FORMATS:
        raise InputError(f"{path.name} is in a graph format that fewlabel does not read. {_EXPORT}")
    if _has_columns(path):
        return read_table(path, encoding=sources.encoding)
    with reading(path):
        return without_blank_rows(_grid(path, sources.encoding))


def possible_ids(file: Table) -> pl.Series:
    """Each different cell, spelled as an id."""
    columns = [own.unique() for own in file.cells if not (own.dtype.is_nested() or own.dtype == pl.Binary)]
    keys = [pl.Series(dtype=pl.String), *map(id_keys, columns), *map(_node_ids, columns)]
    return pl.concat(keys).drop_nulls().unique()


def read_edges(
    file: Table, sources: SourceFiles, ids: pl.Series | None, known: Collection[str] = ()
) -> EdgeList:
    """`ids` are the table's. Without a table, `known` are some ids that other files use."""
    path, table, headed = file.path, file, True
    if format_of(path) in ARRAYS:
        return EdgeList(matrices.array_edges(table, ids), kinds=1)
    if not _has_columns(path):
        with reading(path):
            if matrix := matrices.grid_edges(file, ids):
                return EdgeList(matrix[0], kinds=matrix[1])
            given = sources.header if sources.table is None else None
            header = given_header(file, given) if given else _find_header(file, ids, known)
            table, headed = with_header(file, header), header.names is not None
    if not len(table):
        raise InputError(f"{path.name} has no edges.")
    ends = find_ends(
        table, headed, pl.Series(list(known), dtype=pl.String) if ids is None else ids, sources.ends
    )
    _refuse_lists(table, headed, ends)
    others = [name for name in table.columns if name not in ends and not is_blank(table.cells[name]).all()]
    weight = weight_column(others) if headed else _unnamed_weight(table, ends, others)
    columns = {"source": _node_ids(table.cells[ends[0]]), "target": _node_ids(table.cells[ends[1]])}
    if weight:
        columns["weight"] = _weights(table, weight)
    if unused := [name for name in others if name != weight and name != "column 1"]:
        shown = ", ".join(map(repr, unused[:5]))
        table = table.noting(
            f"links {ends[0]!r} to {ends[1]!r}, and did not use {shown}. Weights go in a column 'weight'."
        )
    return EdgeList(replace(table, cells=pl.DataFrame(columns)), ends if headed else ("", ""))


def _has_columns(path: Path) -> bool:
    return format_of(path) in (*ARRAYS, *JSON) or is_parquet(path)


def _refuse_lists(table: Table, headed: bool, ends: tuple[str, str]) -> None:
    """Files that list several links in one line, which would else lose all but the first."""
    head = table.cells.head(1000)
    wide, following = (
        not headed and head.width > 2,
        head[:, min(head.columns.index(ends[1]) + 1, head.width - 1)],
    )
    ragged = (
        wide
        and 10 * following.null_count() > len(head)
        and following.is_in(pl.concat(head[end] for end in ends).implode()).any()
    )
    lists = any(
        head[end].cast(pl.String).str.contains(r"^\[.*,|\w; ?\w").sum() > len(head) / 2 for end in ends
    )
    if (
        ragged
        or lists
        or (wide and len(head) <= 3 and head.width > 8)
        or {"nodes", "directed"} <= set(head.columns)
    ):
        raise InputError(f"{table.path.name} has several links in a line. {_EXPORT}")


def _node_ids(cells: pl.Series) -> pl.Series:
    keys = id_keys(cells)
    if keys.head(100).str.contains(r"^\d\.\d{15,}e\+\d+$").all():  # As NumPy's savetxt writes them.
        return keys.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False).cast(pl.String)
    return keys


def _grid(path: Path, encoding: str | None) -> Table:
    if format_of(path) in WORKBOOKS:
        return excel.read_sheet(path, None, ())[0]
    grid = read_grid(path, encoding, spaces_separate=True, rewrite=_without_attributes)
    comments = grid.cells.to_series().str.contains(r"^(?:[#%]+(?:\s|$)|%%|```)").fill_null(False)
    return grid.keep(~comments.to_numpy()) if comments.any() else grid


def _without_attributes(text: bytes) -> bytes:
    """NetworkX ends each line with a dictionary. Its weight stands in for it, and is 1 if absent."""
    if not text[-100:].rstrip().endswith(b"}"):
        return text
    weight = r"""['"]weight['"]: *(?:np\.\w+\()?['"]?([^,'")}\n]*)"""
    lines = pl.Series([text]).cast(pl.String)
    lines = lines.str.replace_all(rf"(?m)([ ,;\t|])\{{[^\n]*?{weight}[^\n]*\}}\r?$", "${1}${2}")
    return lines.str.replace_all(r"(?m)([ ,;\t|])\{[^\n]*\}\r?$", "${1}1")[0].encode()


def _find_header(grid: Table, ids: pl.Series | None, known: Collection[str]) -> Header:
    first = FirstRows(grid)
    row = first.top()
    # Titles may lie above, but no line that names a node.
    for later, cells in enumerate(first.rows[:HEAD_ROWS]):
        filled = [cell for cell in cells if cell][:20]
        ends = next(iter(named_ends(filled) + named_ends(filled, loosely=True)), None)
        if ends and later <= row + 3 and all(map(is_heading, ends)) and not _any_node(grid, later, ids):
            return Header(later, first.data_start(later))
    cells, votes = [cell for cell in first.rows[row] if cell], first.votes(row)
    if len(cells) > 1 and not first.rows[row][0]:  # As above the row numbers that pandas writes.
        return Header(row, row + 1)
    if (
        cells[:2] == ["0", "1"]
        and not any(re.search(r"^\d", own[0]) for own in first.rows[row + 1 :])
        and len(grid) > 2
    ):
        return Header(row, row + 1)  # pandas' own names, above nodes that are no numbers.
    if votes.numbers > votes.words or any(re.fullmatch(r"[-+\d.,]+", cell) for cell in cells):
        return Header(None, row)
    if all(map(is_heading, cells)) and not _any_node(grid, row, ids, all):
        return Header(row, first.data_start(row))
    if _any_node(grid, row, ids) or set(cells) & set(known):
        return Header(None, row)
    if ids is None and not votes.words and not any(map(is_heading, cells)) and len(grid) > row + 1:
        raise InputError(
            f"{grid.place(row)} could be a header, or a link between two nodes that have no other. "
            f"Say which with --header {grid.lines[row]} or --header none."
        )
    return Header(row, first.data_start(row)) if len(grid) > row + 1 else Header(None, row)


def _any_node(grid: Table, row: int, ids: pl.Series | None, share: Callable[..., bool] = any) -> bool:
    """Whether the row's cells name rows of the table, or the nodes of later links."""
    cells = id_keys(pl.Series(grid.cells.row(row)[:4], dtype=pl.String)).drop_nulls()
    header = pl.all_horizontal(pl.nth(i).eq_missing(cell) for i, cell in enumerate(grid.cells.row(row)[:2]))
    later = grid.cells[row + 1 :, :4]
    if ids is not None:
        return share(positions(cells, ids) >= 0)
    return share(later.select((pl.any_horizontal(pl.all() == cell) & ~header).any()).item() for cell in cells)


def _unnamed_weight(table: Table, ends: tuple[str, str], others: list[str]) -> str | None:
    """The column after the ends, unless it holds types."""
    later = [name for name in others if table.columns.index(name) > max(map(table.columns.index, ends))]
    return next(
        (name for name in later[:1] if parse_numbers(table.cells[name].head(1000)).values.count()), None
    )


def _weights(table: Table, column: str) -> pl.Series:
    cells = table.cells[column]
    weights = parse_numbers(cells, prefer_comma=table.dialect.decimal_comma).values
    if (wrong := ~(weights.is_finite() & (weights >= 0)).fill_null(False)).any():
        row = wrong.arg_true()[0]
        raise InputError(
            f"{table.place(row)} has the weight {str(cells[row] if cells[row] is not None else '')!r:.40}. "
            "A weight must be a finite number, zero or more."
        )
    return weights
