"""Dates and times in their usual spellings."""

from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from fewlabel.data.columns.cells import without_missing
from fewlabel.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
# The parser makes a date of almost anything, so a cell must first show a day, a month and a year.
_DATE = (
    r"(?i)^(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}"
    r"|\d{1,2}/\d{1,2}/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|{_DAY}\.?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})"
    r"(?:[T, ]+\d{1,2}:\d\d.{0,25})?$"
)
_YEAR_LAST = r"^(?<first>\d{1,2})(?<sign>[-/.])(?<second>\d{1,2})[-/.]"


def look_like_dates(text: pl.Series) -> bool:
    return text.str.contains(_DATE).sum() >= 0.9 * len(text)


def is_day_first(cells: pl.Series, preferred: bool | None) -> bool | None:
    """The order of day and month that the column shows, or else the preferred one. None if it is moot."""
    text = without_missing(cells).drop_nulls()
    parts = text.str.extract_groups(_YEAR_LAST).struct.unnest()
    first, second = parts["first"].cast(pl.Int8), parts["second"].cast(pl.Int8)
    if (first > 12).any() != (second > 12).any():
        return (first > 12).any()
    if preferred is not None or not (first != second).any():
        return preferred
    if (parts["sign"] == ".").all():
        return True
    raise InputError(
        f"Column {cells.name!r} has dates such as {text.filter(first != second)[0]!r}, and either the day or "
        "the month could come first. Give it the type date-dmy or date-mdy "
        "(--column NAME=TYPE, or column_types)."
    )


def parse_dates(cells: pl.Series, day_first: bool | None) -> pl.Series:
    """Times in UTC, with null for what is not a date."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("us"))
    text = without_missing(cells)
    # ISO dates are the common case, and Polars reads them a thousand times faster.
    if text.str.contains(r"^\d{4}-\d\d-\d\d").all():
        with suppress(pl.exceptions.PolarsError):
            return text.str.to_datetime(time_unit="us", time_zone="UTC").dt.replace_time_zone(None)
    spellings = text.drop_nulls().unique()
    dates = pl.Series([_parse(spelling, bool(day_first)) for spelling in spellings], dtype=pl.Datetime("us"))
    return text.replace_strict(spellings, dates, default=None, return_dtype=pl.Datetime("us"))


def _parse(text: str, day_first: bool) -> datetime | None:
    try:
        moment = parser.parse(
            text, default=datetime(2000, 1, 1), dayfirst=day_first and not text[:4].isdigit()
        )
    except (ValueError, OverflowError):
        return None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def date_parts(dates: pl.Series) -> list[pl.Series]:
    """The moment itself, and its place in the year, the week and the day."""
    parts = {
        "time": dates.dt.epoch("s"),
        "month": dates.dt.month(),
        "weekday": dates.dt.weekday(),
        "hour": dates.dt.hour(),
    }
    return [part.alias(f"{dates.name} ({name})") for name, part in parts.items()]
