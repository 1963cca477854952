"""Dates and times in their usual spellings."""

from contextlib import suppress
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from fewlabel.data.columns.cells import sample_cells, without_missing
from fewlabel.data.columns.column_names import name_words
from fewlabel.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
# The parser makes a date of almost anything, so a cell must first show a month and a year.
_DATE = (
    r"(?i)^(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}"
    r"|\d{1,2}/\d{1,2}/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])/(?:19|20)\d\d|{_MONTH}[- ]\d{{4}}"
    r"|\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]|\d\d?[a-z]{3}(?:19|20)\d\d"
    rf"|{_DAY}\.?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})"
    r"(?:[T, ]+\d{1,2}:\d\d.{0,25})?$"
)
_YEAR_LAST = r"^(?<first>\d{1,2})(?<sign>[-/.])(?<second>\d{1,2})[-/.]"
_SHORT_YEAR = (
    rf"(?i)^(?:[a-z]{{3,9}},? )?(?:\d{{1,2}}[-/.]\d{{1,2}}[-/.]|{_DAY}\.?[- ]{_MONTH}[-, ]+)(\d\d)(?:[T, ]|$)"
)
# Two-digit years from here on are in the 1900s, as in spreadsheets.
USUAL_PIVOT = 30
_SERIAL_DAYS = 10_000, 60_000  # From 1927 to 2064.
# Hours from UTC. Any other name, or one with several meanings such as IST, leaves the time as written.
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}


def look_like_dates(text: pl.Series) -> bool:
    return text.str.contains(_DATE).sum() >= 0.9 * len(text)


def are_day_numbers(cells: pl.Series) -> bool:
    """Whether a column that is named for a date holds a spreadsheet's count of days, or 20240131."""
    if not {"date", "day", "datum", "fecha"} & set(name_words(cells.name)) or cells.dtype.is_nested():
        return False
    sample = sample_cells(cells)
    return len(sample) > 0 and not _from_numbers(sample).has_nulls()


def _from_numbers(text: pl.Series) -> pl.Series:
    days = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    counted = pl.when(days.is_between(*_SERIAL_DAYS)).then(
        datetime(1899, 12, 30) + pl.duration(days=pl.lit(days))
    )
    digits = text.str.extract(r"^((?:19|20)\d{6})(?:\.0)?$").str.to_datetime(
        "%Y%m%d", time_unit="us", strict=False
    )
    return pl.select(pl.coalesce(counted, digits).alias(text.name)).to_series()


def is_day_first(cells: pl.Series, preferred: bool | None) -> bool | None:
    """The order of day and month that the column shows, or else the preferred one. None if it is moot."""
    text = without_missing(cells.unique(maintain_order=True)).drop_nulls()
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


def century_pivot(cells: pl.Series) -> int:
    """The first two-digit year that is in the 1900s. A run of years such as 24 to 35 stays together."""
    years = (
        without_missing(cells.unique())
        .str.extract(_SHORT_YEAR)
        .drop_nulls()
        .cast(pl.Int16)
        .unique()
        .sort()
        .to_list()
    )
    early, late = (
        [year for year in years if year < USUAL_PIVOT],
        [year for year in years if year >= USUAL_PIVOT],
    )
    return 70 if early and late and late[0] - early[-1] <= 10 and late[-1] < 70 else USUAL_PIVOT


def parse_dates(cells: pl.Series, day_first: bool | None, pivot: int = USUAL_PIVOT) -> pl.Series:
    """Times in UTC, with null for what is not a date."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("us"))
    text = without_missing(cells)
    # ISO dates are the common case, and Polars reads them a thousand times faster.
    if text.str.contains(r"^\d{4}-\d\d-\d\d").all():
        with suppress(pl.exceptions.PolarsError):
            return text.str.to_datetime(time_unit="us", time_zone="UTC").dt.replace_time_zone(None)
    text = text.str.replace(r"^(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", "$1-$2-$3")
    counted = _from_numbers(text)
    spellings = text.filter(counted.is_null()).drop_nulls().unique()
    reader = parser.parser(_Calendar(pivot))
    dates = pl.Series([_parse(reader, own, bool(day_first)) for own in spellings], dtype=pl.Datetime("us"))
    return text.replace_strict(spellings, dates, default=None, return_dtype=pl.Datetime("us")).fill_null(
        counted
    )


class _Calendar(parser.parserinfo):
    """Left to itself, dateutil puts a two-digit year within fifty years of today."""

    def __init__(self, pivot: int) -> None:
        super().__init__()
        self.pivot = pivot

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year >= 100 or century_specified else year + (1900 if year >= self.pivot else 2000)


def _parse(reader: parser.parser, text: str, day_first: bool) -> datetime | None:
    try:
        moment = reader.parse(
            text, datetime(2000, 1, 1), tzinfos=_offset, dayfirst=day_first and not text[:4].isdigit()
        )
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except ValueError, OverflowError:
        return None


def _offset(name: str | None, seconds: int | None) -> int:
    """Left to itself, dateutil knows only the names of this machine's time zone."""
    return 3600 * _ZONES.get(name or "", 0) if seconds is None else seconds


def date_parts(dates: pl.Series) -> list[pl.Series]:
    """The moment itself, and its place in the year, the week and the day."""
    parts = {
        "time": dates.dt.epoch("s"),
        "month": dates.dt.month(),
        "weekday": dates.dt.weekday(),
        "hour": dates.dt.hour(),
    }
    return [part.alias(f"{dates.name} ({name})") for name, part in parts.items()]
