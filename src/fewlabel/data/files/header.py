"""From a grid to a table: finding the header among titles, and leaving out rows that are not data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.names import match_columns, safe_name
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files.delimited import HEAD_ROWS, too_many_cells
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError


def without_blank_rows(grid: Table) -> Table:
    blank = np.arange(len(grid))
    for column in grid.cells:
        if len(blank):
            blank = blank[is_blank(column.gather(blank)).to_numpy()]
    return grid.keep(~np.isin(np.arange(len(grid)), blank)) if len(blank) else grid


def find_header(grid: Table, expected: Sequence[str]) -> tuple[int, bool]:
    """The first row with an expected name, and True; or else the first row as full as most, and False."""
    if not len(grid):
        raise InputError(f"{grid.path.name} is empty.")
    head = [[cell for cell in row if cell and cell.strip()] for row in grid.cells.head(HEAD_ROWS).rows()]
    widths = [len(row) for row in head]
    least = min(2, max(widths))
    for row, cells in enumerate(head):
        if len(cells) >= least and any(match_columns(expected, cells)):
            return row, True
    if any(match_columns(expected, head[0])):
        return 0, True
    # A header may lack one name, above the row numbers that pandas and R write.
    unnamed = [not first for first in grid.cells.to_series().head(HEAD_ROWS)]
    enough = max(least, median_low(widths))
    return next(row for row, width in enumerate(widths) if width + unnamed[row] >= enough), False


def with_header(grid: Table, row: int) -> Table:
    header = grid.cells.row(row)
    table = grid.keep(
        slice(row + 1, None), f"skipped what is above {grid.unit} {grid.lines[row]}." if row else ""
    )
    columns = list(table.cells)
    for name in reversed(header):
        if name and name.strip():
            break
        if (filled := ~is_blank(columns[-1])).any():
            if table.unit == "line":
                raise InputError(too_many_cells(table.place(filled.arg_true()[0]), table.dialect.separator))
            break
        columns.pop()
    names = _distinct_names(header[: len(columns)])
    cells = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    return without_totals(_without_units(replace(table, cells=cells)))


def _distinct_names(header: Sequence[Any]) -> list[str]:
    names: dict[str, None] = {}
    for place, cell in enumerate(header, start=1):
        name = safe_name(cell) if cell and cell.strip() else f"column {place}"
        while name in names:
            name = f"{name} ({place})"
        names[name] = None
    return list(names)


def _without_units(table: Table) -> Table:
    """A first row with nothing in it but words above numbers, such as kg or $."""
    if len(table) < 3:
        return table
    filled = [column for column in table.cells.head(HEAD_ROWS) if column[0] and column[0].strip()]
    if any(
        re.search(r"^\W*\d", column[0]) or parse_numbers(column[1:]).share_read < 0.9 for column in filled
    ):
        return table
    if not any(len(parse_numbers(column[:1]).unread) for column in filled):
        return table
    return table.keep(slice(1, None), f"skipped the units in {table.unit} {table.lines[0]}.")


def without_totals(table: Table) -> Table:
    """A last row of sums under the word Total would pass for an outlier."""
    if len(table) < 3:
        return table
    first, *others = [cell for cell in table.cells.row(-1) if cell and cell.strip()] or [""]
    if first.strip(" :").lower() not in ("total", "totals", "grand total", "sum") or not others:
        return table
    recurs = any(column.head(-1).eq(first).any() for column in table.cells)
    if recurs or len(parse_numbers(pl.Series(others)).unread):
        return table
    return table.keep(slice(-1), f"skipped the totals in {table.unit} {table.lines[-1]}.")
