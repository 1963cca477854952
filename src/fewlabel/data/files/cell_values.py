"""The values of a workbook's cells that Python has no type for, and any value as text."""

import datetime
from dataclasses import dataclass
from typing import Any

EXACT_DIGITS = 15  # Excel keeps no more.
EXACT_BELOW = 10**EXACT_DIGITS


@dataclass(frozen=True, slots=True)
class Padded:
    """A whole number that its format shows with leading zeros, such as the postal code 00501."""

    number: int
    number_format: str
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class ErrorValue:
    """What a formula that failed shows, such as #DIV/0!."""

    text: str

    def __str__(self) -> str:
        return self.text


def whole(number: float) -> int | float:
    """A workbook holds every number as a float."""
    return int(number) if number.is_integer() and abs(number) < EXACT_BELOW else number


def since_midnight(time: datetime.time) -> datetime.timedelta:
    return datetime.datetime.combine(datetime.date.min, time) - datetime.datetime.min


def as_text(value: Any) -> str:
    """A duration reads as spreadsheets show and parse it: 30:00:00, or -1:30:00."""
    if type(value) is not datetime.timedelta:
        return str(value)
    hours, rest = divmod(abs(value), datetime.timedelta(hours=1))
    return f"{'-' if value.days < 0 else ''}{hours}{str(rest).removeprefix('0')}"
