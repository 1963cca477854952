"""Rows among or below the data that are not data: blanks, a header said again, totals and footnotes."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files.table import Table, is_blank
from fewlabel.data.files.totals import holds_numbers, total_rows
from fewlabel.errors import InputError

MOST_FOOTERS, FEW_VALUES = 10, 5
_NOTE = re.compile(r"(?i)\*+ ?\w.*|(?:sources?|notes?|quelle) ?:.*")
_ROW_COUNT = re.compile(r"\(\d+ rows?(?: affected)?\)")


def without_blank_rows(grid: Table) -> Table:
    blank = is_blank(grid.cells.to_series()).arg_true().to_numpy() if grid.cells.width else np.arange(0)
    for column in grid.cells:
        if len(blank):
            blank = blank[is_blank(column.gather(blank)).to_numpy()]
    if len(blank) == len(grid):
        raise InputError(f"{grid.path.name} is empty.")
    return _without(grid, blank)


def without_repeated_header(table: Table, header: Sequence[str | None]) -> Table:
    """Files that were joined end to end each bring their header."""
    named = [(column, name) for column, name in zip(table.cells, header, strict=True) if name]
    if len(named) < 2:
        return table
    # Such a file may bring a byte-order mark too, so its first cell is compared last.
    rows = (named[1][0] == named[1][1]).arg_true().to_numpy()
    for column, name in named:
        if len(rows):
            rows = rows[column.gather(rows).str.strip_chars('\ufeff"').eq_missing(name).to_numpy()]
    # A row of data may match too, as vip,urgent does, but then those are ordinary values of their columns.
    alone = [column for column, name in named[:20] if len(rows) and (column == name).sum() <= len(rows)]
    rare = len(alone) == len(named[:20]) and 10 * len(rows) <= len(table)
    alien = rare or any(column.n_unique() > FEW_VALUES for column in alone)
    return _without(table, rows, "the header again") if alien else table


def without_footers(table: Table) -> Table:
    end, lowest = len(table), max(2, len(table) - MOST_FOOTERS)
    while end > lowest and _is_footnote(table, end - 1):
        end -= 1
    table = _without(table, np.arange(end, len(table)), "the notes")
    return _without(table, total_rows(table), "the totals") if len(table) else table


def _without(table: Table, rows: np.ndarray, what: str = "") -> Table:
    if not len(rows):
        return table
    kept = np.ones(len(table), bool)
    kept[rows] = False
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return table.keep(kept, what and f"skipped {what} in {table.unit} {table.lines[rows[0]]}{more}.")


def _is_footnote(table: Table, row: int) -> bool:
    """Words alone on their line, below a column of numbers or a blank line that ends fuller rows."""
    first, *others = table.cells.row(row)
    if first and _ROW_COUNT.fullmatch(first.strip()):
        return True
    if not (first and others) or any(cell and cell.strip() for cell in others):
        return False
    above = table.cells[max(0, row - 200) : row]
    if len(first.split()) > 1 and holds_numbers(above.to_series()):
        return bool(len(parse_numbers(pl.Series([first])).unread))
    gaps = np.diff(table.lines[max(0, row - 2 * MOST_FOOTERS) : row + 1]) > 1
    if _NOTE.fullmatch(first) and gaps.sum() == 1 and gaps[-3:].any():
        return True
    # Rows with only their first cell are unlabelled texts, unless all those above the gap have more.
    full = ~np.logical_and.reduce([is_blank(column).to_numpy() for column in above[:, 1:20]])
    lone = len(full) - int(full.sum())
    if full.sum() <= FEW_VALUES or not full[: len(full) - lone].all():
        return False
    gaps = np.diff(table.lines[row - lone - FEW_VALUES : row - lone + 1]) > 1
    return bool(gaps[-1] and not gaps[:-1].any())
