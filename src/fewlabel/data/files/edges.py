"""Edge lists: two ids a row and perhaps a weight, with or without a header."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.data.columns.names import match_columns
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files import excel
from fewlabel.data.files.delimited import read_grid
from fewlabel.data.files.header import find_header, with_header, without_blank_rows, without_totals
from fewlabel.data.files.ids import drop_unknown, id_keys, positions
from fewlabel.data.files.read import ARRAYS, JSON, WORKBOOKS, format_of, is_parquet, read_table, reading
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError

ENDS = [
    (start + suffix, end + suffix)
    for start, end in (
        ("source", "target"),
        ("from", "to"),
        ("src", "dst"),
        ("citing", "cited"),
        ("node1", "node2"),
    )
    for suffix in ("", "_id")
]
WEIGHTS = ["weight", "weights", "w", "strength", "similarity"]


def read_edges(path: Path, ids: pl.Series | None, encoding: str | None) -> Table:
    """A table of `source` and `target` ids, and `weight` if there is one. `ids` help to spot a header."""
    suffix = format_of(path)
    if suffix in JSON or is_parquet(path):
        table, headed = read_table(path, encoding=encoding), True
    else:
        with reading(path):
            table, headed = _split_header(without_blank_rows(_grid(path, encoding)), ids)
    if not len(table):
        raise InputError(f"{path.name} has no edges.")
    names = table.cells.columns
    named = [name for name in names if not (headed and name == "column 1")]
    ends = next((found for pair in ENDS if all(found := match_columns(pair, names))), named[:2])
    if len(ends) < 2:
        raise InputError(
            f"{path.name} has one column. An edge list needs two ids a row, and perhaps a weight."
        )
    weights = [name for name in match_columns(WEIGHTS, names) if name] if headed else names[2:3]
    columns = {"source": id_keys(table.cells[str(ends[0])]), "target": id_keys(table.cells[str(ends[1])])}
    if weights and not is_blank(table.cells[weights[0]]).all():
        columns["weight"] = _weights(table, weights[0])
    if unused := [name for name in named if name not in (*ends, *weights[:1])]:
        table = table.noting(
            f"did not use {', '.join(map(repr, unused[:5]))}. Weights go in a column 'weight'."
        )
    return replace(table, cells=pl.DataFrame(columns))


def edge_array(edges: Table, ids: pl.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    """Edges x 2 row positions, or x 3 with weights; and the notes on reading them."""
    ends = [edges.cells["source"], edges.cells["target"]]
    rows = np.column_stack([positions(end, ids) for end in ends])
    known = rows.min(axis=1) >= 0
    unknown = pl.concat([end.filter(rows[:, i] < 0) for i, end in enumerate(ends)])
    edges = drop_unknown(edges, known, unknown, ids, "edges")
    weights = [edges.cells["weight"].to_numpy()] if "weight" in edges.cells else []
    return np.column_stack([rows[known], *weights]), edges.notes


def _grid(path: Path, encoding: str | None) -> Table:
    if format_of(path) in ARRAYS:
        raise InputError(f"{path.name}: an edge list must be a text file, a workbook, Parquet or JSON Lines.")
    if format_of(path) in WORKBOOKS:
        return excel.read_sheet(path, None, ())[0]
    grid = read_grid(path, encoding, spaces_separate=True)
    comments = grid.cells.to_series().str.contains(r"^(?:[#%]+(?:\s|$)|%%|```)").fill_null(False)
    return grid.keep(~comments.to_numpy()) if comments.any() else grid


def _split_header(grid: Table, ids: pl.Series | None) -> tuple[Table, bool]:
    row, named = find_header(grid, [start for start, _ in ENDS])
    # One such word may be the id of a node.
    if named and not any(all(match_columns(pair, [c for c in grid.cells.row(row) if c])) for pair in ENDS):
        row, named = find_header(grid, ())
    if named or _is_header(grid.cells.slice(row), ids):
        return with_header(grid, row), True
    used = [column for column in grid.cells if not is_blank(column.slice(row)).all()]
    note = f"skipped what is above {grid.unit} {grid.lines[row]}." if row else ""
    return without_totals(replace(grid, cells=pl.DataFrame(used)).keep(slice(row, None), note)), False


def _is_header(cells: pl.DataFrame, ids: pl.Series | None) -> bool:
    """A first row of words that are no ids. Without a table, the ids are those of the later rows."""
    first = id_keys(pl.Series(cells.row(0)[:2], dtype=pl.String))
    if ids is None:
        if len(parse_numbers(cells.to_series().slice(1, 100)).unread):
            return False
    elif first.is_in(ids.implode()).any():
        return False
    return first.null_count() > 0 or parse_numbers(first).values.count() == 0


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
