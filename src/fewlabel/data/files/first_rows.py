"""Which of a grid's first rows are titles, which name the columns, and where the data starts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from fewlabel.data.columns.cells import MISSING
from fewlabel.data.columns.column_names import match_columns, name_words
from fewlabel.data.files.cell_votes import Column, Votes, letters
from fewlabel.data.files.table import Table
from fewlabel.errors import InputError

STUDIED_ROWS, STUDIED_COLUMNS = 200, 200
MOST_TITLES, MOST_HEADER_ROWS = 50, 4
# Cells that only a header holds: Qualtrics', SurveyMonkey's, Orange's, the names of types, and rules.
_SURVEY_CELL = re.compile(r'\{"ImportId".*|(?:Open-Ended )?Response')
_ORANGE_ROLES = {"class", "meta", "ignore", "weight"}
_TYPE_OR_RULE = re.compile(
    r"(?i)<?(?:str(?:ing)?|text|(?:var)?char|chr|int(?:eger)?|float|double|dbl|num(?:ber|eric)?|bool(?:ean)?"
    r"|date(?:time)?|categor(?:y|ical)|object|factor|discrete|continuous)[\d()]*>?|[-=:+ ]{2,}"
)


@dataclass(frozen=True)
class Header:
    """Rows of the grid: that of the `names`, if any, and the first of the `data`."""

    names: int | None
    data: int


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
            Column([row[place] for row in self.rows])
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
        set_apart = self._follows_gap(row) and self.widths[row] >= min(
            self.widths[top], max(self.widths[row + 1 :])
        )
        stands_out = fuller or set_apart
        # A second header row repeats a name as it is, but a title may have it in any column and spelling.
        exact = [bool(set(self.expected) & set(self.rows[own])) for own in (top, row)]
        names_anew = named and (
            exact == [False, True] or not self._named_places(row) <= self._named_places(top)
        )
        if not (stands_out or names_anew) or self._lies_in_data(row, top, set_apart):
            return False
        votes, above = self.votes(row), self.votes(top)
        if votes.numbers > votes.words and not (named and stands_out):
            return False
        if named and self._is_named(top) and not stands_out:
            return (
                votes.for_names > 0
                and not votes.for_data
                and self.widths[row] >= self.widths[top]
                and row - top < 6
            )
        if named:  # With nothing else to go by, a title or a row of groups is likelier than a cell so named.
            return stands_out or votes.words > 0 or row - top <= 2
        if self._is_named(top):
            return set_apart and fuller and votes.words > 0
        # Headings of groups repeat, and names do not.
        more_names = votes.words > above.words or self._distinct(top) < self.widths[top]
        heads_texts = row == 1 and votes.short > 0
        return (votes.words > 0 and more_names) or (set_apart and (fuller or heads_texts))

    def _lies_in_data(self, row: int, top: int, set_apart: bool) -> bool:
        between = [self.votes(own) for own in range(top + 1, row)]
        below_data = not set_apart and 2 * sum(own.for_data > own.for_names for own in between) > len(between)
        like_data = self.votes(row).recurring or (self.votes(top).short and self._has_prose(row))
        return bool(below_data or like_data or any(map(self._is_data, range(top + 1, row + 1))))

    def _holds_names(self, row: int) -> bool:
        if self._is_data(row):
            return False
        if self._is_named(row) or row == len(self.rows) - 1:
            return True
        if self._counts_up(row):
            return True
        votes, judged = self.votes(row), min(self.widths[row], len(self.columns))
        # A rare value can pass for a name, but data seldom has a word among numbers or a short text.
        fraction = any(re.fullmatch(r"-?\d+[.,]\d+", own.cells[row]) for own in self.columns)
        mostly_data = votes.for_data > 3 * votes.novel and 2 * votes.for_data >= judged
        if not (votes.words or votes.short) and (mostly_data or (fraction and votes.numbers)):
            return False
        if 3 * votes.words + 2 * votes.short + votes.novel >= max(votes.for_data, 1):
            return True
        if votes.for_data or self._has_prose(row) or (row and not self._follows_gap(row)):
            line = self.grid.lines[row]
            raise InputError(
                f"{self.grid.place(row)} could be the header or a row of data. "
                f"Say which with --header {line} or --header none, or put a plain header on the first line."
            )
        return True

    def _counts_up(self, row: int) -> bool:
        """Whether the row's numbers name columns, as years, dates, wavelengths and pandas' 0, 1, 2 do."""
        places = [i for i, column in enumerate(self.columns) if column.fits_numbers(row)]
        if len(places) < 2:
            return False
        table = np.array([[_order(cells[i]) for i in places] for cells in self.rows[row : row + 20]])
        own, below, steps = table[0], table[1:], np.diff(table, axis=1)
        rising = np.asarray((steps > 0).all(axis=1))
        counting, many = (steps[0] == 1).all(), len(places) >= 8
        years = counting and 1900 <= own[0] < 2100
        dates, evenly = own.min() > 19_000_000, len(places) > 2 and np.ptp(steps[0]) < 1e-9
        if not rising[0] or not (years or dates or evenly or many or (counting and own[0] == 0)):
            return False
        if (own % 1 == 0).all() and (below % 1 > 0).mean() > 0.5:
            return True
        beyond = (own < np.fmin.reduce(below)) | (own > np.fmax.reduce(below))
        return bool(rising[1:].mean() < 0.9 and (years or many or beyond.mean() > 0.5))

    def data_start(self, names: int) -> int:
        """Past the rows of questions, units, types or sub-headings that follow the names."""
        following = range(names + 1, min(names + MOST_HEADER_ROWS, len(self.rows) - 1))
        start = max(filter(self._is_survey_header, following), default=names) + 1
        while start in following and self._continues_header(start, names):
            start += 1
        return start

    def _is_survey_header(self, row: int) -> bool:
        cells = (own.cells[row] for own in self.columns if own.vote(row) != "recurring")
        return any(map(_SURVEY_CELL.fullmatch, cells)) and not self.votes(row).numbers

    def _continues_header(self, row: int, names: int) -> bool:
        votes, cells = self.votes(row), [cell for cell in self.rows[row] if cell]
        if set(self.rows[row]) == {"", "-"} or (len(cells) > 1 and all(map(_TYPE_OR_RULE.fullmatch, cells))):
            return not votes.recurring
        if row > names + 1 and set(cells) <= _ORANGE_ROLES:
            return True
        if (
            votes.for_data
            and votes.words
            and votes.novel
            and votes.for_names > votes.for_data
            and len(cells) == self.widths[names]
        ):
            raise self._doubt(row, names)
        if votes.for_data or not votes.for_names:
            return False
        judged = list(zip(self.rows[row], self.rows[names], self.columns, strict=False))
        odd = [(cell, name) for cell, name, column in judged if column.vote(row)]
        filled = sum(cell.lower() not in MISSING for cell, _, _ in judged)
        if votes.words > 1 or votes.words == filled or any(cell.endswith("?") for cell, _ in odd):
            return True
        echoes = sum(_echoes(cell, name) for cell, name, _ in judged)
        if (any(_echoes(*pair) for pair in odd) and (votes.words or echoes > 1)) or (votes.words and echoes):
            return True
        # A stray word, a short text or a rare value is likelier in a row with blanks, like unlabelled ones.
        wordy = votes.for_names > 1 and all(" " in cell or cell.istitle() for cell, _ in odd)
        if len(cells) < self.widths[names] or not (votes.words or wordy):
            return False
        raise self._doubt(row, names)

    def _doubt(self, row: int, names: int) -> InputError:
        first, last = self.grid.lines[[names, row]]
        return InputError(
            f"{self.grid.place(row)} is unlike the rows below it, so it could be data or more of the header. "
            f"Say which with --header {first} or --header {first}-{last}."
        )

    def votes(self, row: int) -> Votes:
        return Votes.of(self.columns, row)

    def _is_data(self, row: int) -> bool:
        return any(self.is_known(cell) for cell in self.rows[row][:5] if cell)

    def _has_prose(self, row: int) -> bool:
        return any(column.fits_prose(row) for column in self.columns)

    def _distinct(self, row: int) -> int:
        return len(set(self.rows[row]) - {""})

    def _is_named(self, row: int) -> bool:
        return bool(self._named_places(row))

    def _named_places(self, row: int) -> set[int]:
        cells = self.rows[row]
        return {cells.index(name) for name in match_columns(self.expected, list(filter(None, cells))) if name}

    def _follows_gap(self, row: int) -> bool:
        """Whether blank lines lie above this row, and not between those below it."""
        gaps = np.diff(self.grid.lines[max(row - 1, 0) : row + 4]) > 1
        spans = any("\n" in cell for cell in self.rows[row - 1])
        return bool(row and gaps[0] and not spans and not gaps[1:].any())


def _echoes(cell: str, name: str) -> bool:
    """As "Start Date" and "The start date" do for StartDate."""
    return bool(name_words(name)) and set(name_words(name)) <= set(name_words(cell))


def _without_repeats(rows: list[list[str]]) -> list[list[str]]:
    """Up to where a first row without digits comes again, in a table that has some."""
    digits = [any(letters(cell) == "" for cell in row[:STUDIED_COLUMNS]) for row in rows]
    again = rows.index(rows[0], 1) if rows[0] in rows[1:] else 0
    return rows[:again] if again > 2 and not digits[0] and all(digits[1:again]) else rows


def _order(cell: str) -> float:
    """A number, or a date such as 2024-01-31 as 20240131."""
    try:
        return float(re.sub(r"(?<=\d)-(?=\d)", "", cell).replace(",", "."))
    except ValueError:
        return np.nan
