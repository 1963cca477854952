"""Rows that sum up others. They would pass for outliers, but a firm may well be called Total."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import sample_cells
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files.table import Table, is_blank

MOST_SUBTOTALS, MOST_SUMMED, MOST_COLUMNS, FEW_ROWS = 100, 20_000, 20, 5
_SUMMARY = (
    r"(?i)^\W*(?:(?:grand |sub-? ?)?tota(?:le?s?|al|lt)|sum(?:me|a|ma|s)?|somme|gesamt\w*"
    r"|итого|合計|合计|总计|average|avg|mean|all|overall)(?: ?\(.*\))?\W*$"
)


def total_rows(table: Table) -> np.ndarray:
    first, totals = table.cells.to_series(), list[int]()
    # Only a report has totals among its rows, and a report is not this long.
    searched = (
        np.arange(len(table)) if len(table) < MOST_SUMMED else np.r_[0, len(table) - FEW_ROWS : len(table)]
    )
    worded = searched[first.gather(searched).str.contains(_SUMMARY).fill_null(False)][
        :MOST_SUBTOTALS
    ].tolist()
    numbers = cache(lambda place: parse_numbers(table.cells[:, place], table.dialect.decimal_comma).values)
    for row in sorted({*worded, len(table) - 1}):
        if (row >= 2 or (not row and len(table) > FEW_ROWS)) and _is_total(table, row, totals, numbers):
            totals.append(row)
    return np.array(totals, int)


def holds_numbers(cells: pl.Series) -> bool:
    sample = sample_cells(cells)
    return len(sample) > 1 and sample.str.contains(r"^\W*\d[\d\W]*$").sum() >= 0.8 * len(sample)


def _is_total(table: Table, row: int, totals: list[int], numbers: Callable[[int], pl.Series]) -> bool:
    cells = pl.Series(table.cells.row(row)[:1000], dtype=pl.String)
    start = int(is_blank(cells).arg_min() or 0)
    word, column = cells[start].strip().lower(), table.cells[:, start]
    if not cells.str.contains(_SUMMARY)[start]:
        nameless = start and not is_blank(table.cells[:row, 0]).any()
        if nameless and row >= FEW_ROWS:
            return _share_summed(table, row, totals, numbers, means=False) > 0.5
        # The word may be another language's, but then only several exact sums show it.
        worded = (
            not re.search(r"\d", word)
            and cells.str.contains(r"^\W*[\d.,]*[1-9][\d.,]*\W*$").sum() > 1
            and (column == cells[start]).sum() == 1
        )
        return (
            worded
            and FEW_ROWS <= row < MOST_SUMMED
            and _share_summed(table, row, totals, numbers, False) == 1
        )
    if "sub" not in word and (column == cells[start]).sum() > 1:  # Then it is one of the column's values.
        return False
    if holds_numbers(column[:row] if row else column[1:]):  # The word stands where a row has its id.
        return True
    kinds = [True] if word.startswith(("av", "mean")) else [False, True] if "all" in word else [False]
    return any(_share_summed(table, row, totals, numbers, means) >= 0.5 for means in kinds)


def _share_summed(
    table: Table, row: int, totals: list[int], numbers: Callable[[int], pl.Series], means: bool
) -> float:
    """Of the row's numbers, those that sum the rows above, or since the last total; or, on top, below."""
    rows = np.setdiff1d(np.arange(row or len(table)), [*totals, row])
    cells = pl.Series(table.cells.row(row)[:1000], dtype=pl.String)
    decimals = cells.str.extract(r"[.,](\d*)\D*$").fill_null("").str.len_chars()
    matches = []
    for place in cells.str.contains(r"\d").arg_true().head(MOST_COLUMNS):
        values = numbers(place).to_numpy()
        if values[row] and not np.isnan(values[row]):
            parts = [
                own[~np.isnan(own)] for own in (values[rows], values[rows[rows > max(totals, default=-1)]])
            ]
            counts_words = values[row] == len(rows) and not len(parts[0])
            sums = (_adds_up(own, values[row], 10.0 ** -decimals[place], means) for own in parts)
            matches.append(counts_words or any(sums))
    return sum(matches) / max(1, len(matches))


def _adds_up(values: np.ndarray, total: float, step: float, mean: bool) -> bool:
    """Within the rounding of cells that are shown to the nearest `step`."""
    if len(values) < 2:
        return False
    if mean:
        return bool(abs(values.mean() - total) <= 0.51 * step)
    slack = min(step * len(values) ** 0.5, max(step / 2, 0.002 * abs(total))) + 1e-9 * abs(total)
    return bool(abs(values.sum() - total) <= slack)
