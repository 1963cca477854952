"""Whether a row's cells look like names or like data, each judged against the column below it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fewlabel.data.columns.cells import MISSING

PROSE_WORDS = 4
_YEAR = re.compile(r"199\d|20[0-3]\d")
_NO_VALUE = re.compile(r"(?i)(?:unknown|absent|missing|pending|refused|none|not|no|tb[acd]|un\w+ed)\b(?!\.)")


@dataclass(frozen=True)
class Votes:
    """Names are `words` above numbers, `short` above sentences, or `novel` above a few repeated values.
    Data are `numbers` above numbers, or values that are `recurring`."""

    words: int = 0
    short: int = 0
    novel: int = 0
    numbers: int = 0
    recurring: int = 0

    @classmethod
    def of(cls, columns: Sequence[Column], row: int) -> Votes:
        return cls(**Counter(filter(None, (column.vote(row) for column in columns))))

    @property
    def for_names(self) -> int:
        return self.words + self.short + self.novel

    @property
    def for_data(self) -> int:
        return self.numbers + self.recurring


@dataclass(frozen=True)
class Column:
    """The first cells of a column, titles and header included."""

    cells: list[str]

    def vote(self, row: int) -> str | None:
        cell = self.cells[row]
        if cell.lower() in MISSING:
            return None
        if self.fits_numbers(row):  # A year above other numbers may well name them.
            return None if _YEAR.fullmatch(cell) and not _YEAR.fullmatch(self._body[-1]) else "numbers"
        if cell in self.cells[row + 1 :]:
            return "recurring" if self._is_numeric or self._repeats else None
        if self._is_numeric:
            return None if _NO_VALUE.match(cell) and row else "words"
        if self._is_closed:
            return "novel"
        return "short" if self._is_prose and len(cell.split()) <= 2 else None

    def fits_numbers(self, row: int) -> bool:
        """Whether the cell is written as the numbers below are: 12 kg above 7 kg, but not x1 above 7."""
        own = letters(self.cells[row])
        if own is None or not self._is_numeric or self.cells[row] == "[1]":
            return False
        return own in ("", "e") or any(len(letters(cell) or "") == len(own) for cell in self._body)

    def fits_prose(self, row: int) -> bool:
        """Whether the cell reads like the sentences below it, and not like the question that they answer."""
        cell = self.cells[row]
        return self._is_prose and len(cell.split()) >= PROSE_WORDS and not cell.endswith(("?", ":"))

    @cached_property
    def _body(self) -> list[str]:
        """The later cells, which lie below any header."""
        filled = [cell for cell in self.cells[1:] if cell.lower() not in MISSING]
        return filled[len(filled) // 2 :]

    @cached_property
    def _is_numeric(self) -> bool:
        """Numbers, dates and short codes."""
        some = self._body[:: len(self._body) // 25 + 1]
        return sum(letters(cell) is not None for cell in some) >= 0.8 * len(some) > 0

    @cached_property
    def _is_prose(self) -> bool:
        return sum(len(cell.split()) > 2 for cell in self._body) >= 0.9 * len(self._body) > 0

    @cached_property
    def _repeats(self) -> bool:
        return len(self._body) < 5 or len(set(self._body)) < 0.9 * len(self._body)

    @cached_property
    def _is_closed(self) -> bool:
        """Whether one more value would be a surprise: hardly any occurs only once (Good and Turing)."""
        counts = Counter(self.cells)
        return len(self._body) >= 4 and 20 * sum(counts[cell] == 1 for cell in self._body) < len(self._body)


def letters(cell: str) -> str | None:
    """The few letters of a cell with digits; None for any other cell."""
    if len(cell) > 40 or not re.search(r"\d", cell) or re.search(r"\.[a-zA-Z]{3,4}$", cell):
        return None
    rest = re.sub(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|[ap]m\b|[\W\d_]", "", cell)
    return rest.lower() if len(rest) <= 5 else None
