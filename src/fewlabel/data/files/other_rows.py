"""Rows among or below the data that are not data: blanks, a header said again, totals and footnotes."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import sample_cells
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError

MOST_FOOTERS, MOST_SUBTOTALS, FEW_VALUES = 10, 100, 5
_NOTE = re.compile(r"(?i)\*+ ?\w.*|(?:sources?|notes?|quelle) ?:.*")
_ROW_COUNT = re.compile(r"\(\d+ rows?(?: affected)?\)")
_SUMMARY = (
    r"(?i)^\W*(?:(?:grand |sub-? ?)?tota(?:le?s?|al|lt)|sum(?:me|a|ma|s)?|somme|gesamt\w*"
    r"|итого|合計|合计|总计|average|avg|mean|all|overall)(?: ?\(.*\))?\W*$"
)


def without_blank_rows(grid: Table) -> Table:
    blank = np.arange(len(grid))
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
    """Totals would pass for outliers, and footnotes for rows with a strange id."""
    end, lowest = len(table), max(2, len(table) - MOST_FOOTERS)
    while end > lowest and _is_footnote(table, end - 1):
        end -= 1
    table = _without(table, np.arange(end, len(table)), "the notes")
    first, totals = table.cells.to_series(), list[int]()
    marked = first.filter(found := first.str.contains(_SUMMARY).fill_null(False))
    # A word such as Total that recurs is one of the column's values.
    rows = found.arg_true().filter(marked.is_unique() | marked.str.contains("(?i)sub")).to_list()
    numbers = cache(lambda place: parse_numbers(table.cells[:, place], table.dialect.decimal_comma).values)
    for row in sorted({*rows[:MOST_SUBTOTALS], end - 1}):
        if (row >= 2 or (not row and end > 5)) and _sums_up(table, row, totals, numbers):
            totals.append(row)
    return _without(table, np.array(totals, int), "the totals")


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
    if len(first.split()) > 1 and _holds_numbers(above.to_series()):
        return bool(len(parse_numbers(pl.Series([first])).unread))
    gaps = np.diff(table.lines[max(0, row - 2 * MOST_FOOTERS) : row + 1]) > 1
    if _NOTE.fullmatch(first) and gaps.sum() == 1 and gaps[-3:].any():
        return True
    full = ~np.logical_and.reduce([is_blank(column).to_numpy() for column in above[:, 1:20]])
    last = row - len(full) + int(np.flatnonzero(full).max(initial=-1))
    gaps = np.diff(table.lines[max(0, last - 5) : last + 2]) > 1
    return len(full) - full.sum() == row - last - 1 and full.sum() > 5 and gaps[-1] and not gaps[:-1].any()


def _holds_numbers(cells: pl.Series) -> bool:
    sample = sample_cells(cells)
    return len(sample) > 1 and sample.str.contains(r"^\W*\d[\d\W]*$").sum() >= 0.8 * len(sample)


def _sums_up(table: Table, row: int, totals: list[int], numbers: Callable[[int], pl.Series]) -> bool:
    """Whether the row's numbers are the sums or means of all rows above, or of those since the last total."""
    cells = pl.Series(table.cells.row(row)[:1000], dtype=pl.String)
    start = int(is_blank(cells).arg_min() or 0)
    # A total on top sums the rows below it.
    above, named = (
        table.cells[:row, start] if row else table.cells[1:, start],
        bool(cells.str.contains(_SUMMARY)[start]),
    )
    if named and _holds_numbers(above):  # The word stands where a row has its id.
        return True
    if named and "sub" not in cells[start].lower() and (above == cells[start]).any():
        return False
    if not named and (not start or is_blank(table.cells[:row, 0]).any()):
        return False
    rows, since = np.setdiff1d(np.arange(row or len(table)), [*totals, row]), max(totals, default=-1)
    word, matches = cells[start].lower().strip(), []
    means = [True] if word.startswith(("av", "mean")) else [False, True] if "all" in word else [False]
    steps = 10.0 ** -cells.str.extract(r"[.,](\d*)\D*$").fill_null("").str.len_chars().cast(int).to_numpy()
    for place in np.flatnonzero(cells.str.contains(r"\d").fill_null(False))[:20].tolist():
        values = numbers(place).to_numpy()
        if values[row] and not np.isnan(values[row]):
            parts = [own[~np.isnan(own)] for own in (values[rows], values[rows[rows > since]])]
            counts = values[row] == len(rows) and not len(parts[0])
            matches.append(
                counts
                or any(_adds_up(own, values[row], steps[place], mean) for own in parts for mean in means)
            )
    return (
        2 * sum(matches) >= len(matches) > 0 if named else len(rows) >= 5 and 2 * sum(matches) > len(matches)
    )


def _adds_up(values: np.ndarray, total: float, step: float, mean: bool) -> bool:
    """Within the rounding of cells that are shown to the nearest `step`."""
    if len(values) < 2:
        return False
    if mean:
        return bool(abs(values.mean() - total) <= 0.51 * step)
    slack = min(step * len(values) ** 0.5, max(step / 2, 0.002 * abs(total))) + 1e-9 * abs(total)
    return bool(abs(values.sum() - total) <= slack)
