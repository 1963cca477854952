"""What the first rows of a grid show: which are titles, which name the columns, and where the data starts.

A cell is judged against the column below it. A word above numbers is a name; a number above numbers, or a
value that recurs, is data.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_low

import numpy as np

from fewlabel.data.columns.cells import MISSING
from fewlabel.data.columns.names import match_columns, name_key
from fewlabel.data.files.table import Table
from fewlabel.errors import InputError

STUDIED_ROWS, STUDIED_COLUMNS = 200, 200
MOST_TITLES, MOST_HEADER_ROWS = 50, 4
PROSE_WORDS = 4


@dataclass(frozen=True)
class Header:
    """Rows of the grid: that of the `names`, if any, and the first of the `data`."""

    names: int | None
    data: int


@dataclass(frozen=True)
class Votes:
    """A row's cells that are words above numbers, short above prose, numbers above numbers, or recur."""

    words: int
    short: int
    numbers: int
    recurring: int

    @property
    def for_names(self) -> int:
        return self.words + self.short

    @property
    def for_data(self) -> int:
        return self.numbers + self.recurring


class FirstRows:
    """`expected` are names that the header may hold. `is_known` tells a cell that can only be data."""

    def __init__(
        self, grid: Table, expected: Sequence[str] = (), is_known: Callable[[str], bool] = lambda cell: False
    ) -> None:
        self.grid, self.expected, self.is_known = grid, expected[:STUDIED_COLUMNS], is_known
        count = max(10, min(STUDIED_ROWS, 200_000 // grid.cells.width))
        self.rows = [[(cell or "").strip() for cell in row] for row in grid.cells.head(count).rows()]
        # Files that were joined end to end repeat their header, whose cells would then seem to recur.
        self.rows = _without_repeats(self.rows)
        self.widths = [len(row) - row.count("") for row in self.rows]
        self.columns = [
            _Column([row[place] for row in self.rows])
            for place in range(min(grid.cells.width, STUDIED_COLUMNS))
        ]

    def header(self) -> Header:
        row = self.top()
        if self._holds_names(row):
            return Header(row, self.data_start(row))
        # A row that only falls short of the data is no title, but a header that lacks names.
        if row and not self._follows_gap(row) and self.widths[row - 1] > 1 and self.votes(row - 1).words:
            return Header(row - 1, row)
        return Header(None, row)

    def top(self) -> int:
        """The first row below the titles."""
        row = self._first_full()
        for later in range(row + 1, min(len(self.rows) - 1, MOST_TITLES)):
            row = later if self._is_better(later, row) else row
        return row

    def _first_full(self) -> int:
        """The first row that is as full as most, or that is no lone cell and holds an expected name."""
        least = min(2, max(self.widths))
        # A header may lack one name, above the row numbers that pandas and R write.
        widths = [width + (not row[0]) for width, row in zip(self.widths, self.rows, strict=True)]
        enough = max(least, median_low(self.widths))
        if self.widths[0] < least and self._is_named(0) and median_low(self.widths) == 1:
            return 0
        return next(
            row
            for row, width in enumerate(widths)
            if (width >= enough and self.widths[row] >= min(least, len(self.columns) - 1))
            or (width >= least and self._is_named(row))
        )

    def _is_better(self, row: int, top: int) -> bool:
        """Whether `row` names the columns, and so `top` is a title."""
        named, fuller = self._is_named(row), self._distinct(row) > self._distinct(top)
        set_apart = self._follows_gap(row) and self.widths[row] >= self.widths[top]
        if not (named or fuller or set_apart) or (self._is_named(top) and not (fuller or set_apart)):
            return False
        votes, between = self.votes(row), [self.votes(own) for own in range(top + 1, row)]
        if votes.recurring or (votes.numbers > votes.words and not (named and (fuller or set_apart))):
            return False
        if not set_apart and 2 * sum(own.for_data > own.for_names for own in between) > len(between):
            return False
        if any(map(self._is_data, range(top + (not named), row + 1))) or (
            self.votes(top).short and self._has_prose(row)
        ):
            return False
        if self._is_named(top) and not named:
            return set_apart and fuller and votes.words > 0
        if named:
            return set_apart or fuller or votes.words > 0 or row - top <= 2
        # Headings of groups repeat, and names do not.
        more_names = votes.words > self.votes(top).words or self._distinct(top) < self.widths[top]
        return (votes.words > 0 and more_names) or (set_apart and fuller)

    def _holds_names(self, row: int) -> bool:
        if self._is_named(row) or row == len(self.rows) - 1:
            return True
        votes = self.votes(row)
        if self._is_data(row):
            return False
        if votes.numbers and self._counts_up(row):
            return True
        if votes.for_data and not votes.for_names:
            return False
        if votes.for_names and votes.for_names >= votes.for_data:
            return True
        if votes.for_data or self._has_prose(row) or (row and not self._follows_gap(row)):
            line = self.grid.lines[row]
            raise InputError(
                f"{self.grid.place(row)} could be the header or a row of data. "
                f"Say which with --header {line} or --header none, or put a plain header on the first line."
            )
        return True

    def _counts_up(self, row: int) -> bool:
        """Whether the row's numbers name columns, as years, wavelengths and pandas' 0, 1, 2 do."""
        places = [i for i, column in enumerate(self.columns) if column.is_numeric and column.fits(row)]
        table = np.array([[_order(cells[i]) for i in places] for cells in self.rows[row : row + 20]])
        own, below, steps = table[0], table[1:], np.diff(table, axis=1)
        rising = np.asarray((steps > 0).all(axis=1))
        evenly = len(places) > 2 and np.ptp(steps[0]) < 1e-9
        counting = (steps[0] == 1).all() and (own[0] == 0 or 1900 <= own[0] < 2100)
        if not rising[0] or not (evenly or counting or len(places) >= 8 or own.min() > 19_000_000):
            return False
        beyond = (own < np.fmin.reduce(below)) | (own > np.fmax.reduce(below))
        whole_above_fractions = (own % 1 == 0).all() and (below % 1 > 0).mean() > 0.5
        unlike = whole_above_fractions or beyond.mean() >= 0.5 or len(places) >= 8
        return bool(unlike and (rising[1:].mean() < 0.9 or whole_above_fractions))

    def data_start(self, names: int) -> int:
        """Past the rows of questions, units, types or sub-headings that follow the names."""
        following = range(names + 1, min(names + MOST_HEADER_ROWS, len(self.rows) - 1))
        # Qualtrics ends its header with a row of these.
        start = max((row for row in following if '{"ImportId"' in "".join(self.rows[row])), default=names) + 1
        while start in following and self._continues_header(start, names):
            start += 1
        return start

    def _continues_header(self, row: int, names: int) -> bool:
        votes = self.votes(row)
        pairs = [
            (cell, name)
            for cell, name in zip(self.rows[row], self.rows[names], strict=True)
            if cell.lower() not in MISSING
        ]
        repeats = sum(name_key(cell) == name_key(name) for cell, name in pairs)
        if repeats == len(pairs):
            return bool(pairs) or set(self.rows[row]) == {"", "-"}  # Dashes stand for no unit.
        if votes.for_data or not (votes.words or (repeats and votes.short) or 2 * repeats >= len(pairs) > 2):
            return False
        if repeats or votes.for_names > 1 or votes.words == len(pairs) or not all(name for _, name in pairs):
            return True
        first, last = self.grid.lines[[names, row]]
        raise InputError(
            f"{self.grid.place(row)} has a word above a column of numbers, so it could be data or more of "
            f"the header. Say which with --header {first} or --header {first}-{last}."
        )

    def votes(self, row: int) -> Votes:
        words = short = numbers = recurring = 0
        for column, cell in zip(self.columns, self.rows[row], strict=False):
            if cell.lower() in MISSING:
                continue
            if column.is_numeric and column.fits(row):
                numbers += 1
            elif column.recurs(row):
                recurring += 1
            elif column.is_numeric:
                words += 1
            elif column.is_prose and len(cell.split()) <= 2:
                short += 1
        return Votes(words, short, numbers, recurring)

    def _is_data(self, row: int) -> bool:
        return any(self.is_known(cell) for cell in self.rows[row][:5] if cell)

    def _has_prose(self, row: int) -> bool:
        """Whether a cell reads like the sentences below it, and not like the question that they answer."""
        return any(
            column.is_prose and len(cell.split()) >= PROSE_WORDS and not cell.endswith(("?", ":"))
            for column, cell in zip(self.columns, self.rows[row], strict=False)
        )

    def _distinct(self, row: int) -> int:
        return len(set(self.rows[row]) - {""})

    def _is_named(self, row: int) -> bool:
        return any(match_columns(self.expected, [cell for cell in self.rows[row] if cell]))

    def _follows_gap(self, row: int) -> bool:
        """Whether blank lines lie above this row, and not between those below it."""
        gaps = np.diff(self.grid.lines[max(row - 1, 0) : row + 4]) > 1
        spans = any("\n" in cell for cell in self.rows[row - 1])
        return bool(row and gaps[0] and not spans and not gaps[1:].any())


@dataclass(frozen=True)
class _Column:
    cells: list[str]

    @cached_property
    def body(self) -> list[str]:
        """The later cells, which lie below any header."""
        filled = [cell for cell in self.cells[1:] if cell.lower() not in MISSING]
        return filled[len(filled) // 2 :]

    @cached_property
    def is_numeric(self) -> bool:
        """Numbers, dates and short codes."""
        return sum(_letters(cell) is not None for cell in self.body) >= 0.8 * len(self.body) > 0

    @cached_property
    def is_prose(self) -> bool:
        return sum(len(cell.split()) > 2 for cell in self.body) >= 0.9 * len(self.body) > 0

    def fits(self, row: int) -> bool:
        """Whether the cell is written as those below are: 12 kg above 7 kg, but not x1 above 7."""
        letters = _letters(self.cells[row])
        return letters in ("", "e") or (bool(letters) and letters in map(_letters, self.cells[row + 1 :]))

    def recurs(self, row: int) -> bool:
        return self.cells[row] in self.cells[row + 1 :]


def _without_repeats(rows: list[list[str]]) -> list[list[str]]:
    """Up to where a first row without digits comes again, in a table that has some."""
    digits = [any(_letters(cell) == "" for cell in row[:STUDIED_COLUMNS]) for row in rows]
    again = rows.index(rows[0], 1) if rows[0] in rows[1:] else 0
    return rows[:again] if again > 2 and not digits[0] and all(digits[1:again]) else rows


def _letters(cell: str) -> str | None:
    """The few letters of a cell with digits; None for any other cell."""
    if len(cell) > 40 or not re.search(r"\d", cell) or re.search(r"\.[a-zA-Z]{3,4}$", cell):
        return None
    letters = re.sub(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m\b|[\W\d_]", "", cell)
    return letters.lower() if len(letters) <= 5 else None


def _order(cell: str) -> float:
    """A number, or a date such as 2024-01-31 as 20240131."""
    try:
        return float(re.sub(r"(?<=\d)-(?=\d)", "", cell).replace(",", "."))
    except ValueError:
        return np.nan
