"""Writing a workbook."""

import datetime
import io
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from fewlabel.data.columns.column_names import given_name
from fewlabel.data.files.cell_values import (
    EXACT_BELOW,
    EXACT_DIGITS,
    ErrorValue,
    Padded,
    since_midnight,
    whole,
)
from fewlabel.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
DAY = datetime.timedelta(days=1)


class _Exact(float):
    """XlsxWriter formats a number with sixteen digits, and a double may need seventeen."""

    def __format__(self, specification: str) -> str:
        return repr(self).upper().removesuffix(".0")


def check_fits(cells: pl.DataFrame, added_columns: int) -> None:
    too_long = any((c.str.len_chars() > MAX_CHARACTERS).any() for c in cells if c.dtype == pl.String)
    if too_long or len(cells) > MAX_ROWS or cells.width + added_columns > MAX_COLUMNS:
        raise InputError(
            f"Excel holds at most {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CHARACTERS:,} "
            "characters a cell, and this table has more. Write .csv or .parquet."
        )


def write_sheet(cells: pl.DataFrame, originals: Mapping[str, Sequence[Any]], file: BinaryIO) -> None:
    """`originals` take the place of the columns of their names."""
    columns = [originals.get(column.name) or _values(column) for column in cells]
    # Excel shows a negative duration as ####, unless the workbook counts its days from 1904.
    from_1904 = any(type(v) is datetime.timedelta and v.days < 0 for values in columns for v in values)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "date_1904": from_1904}) as book:
        # A fixed date makes the same table give the same bytes.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        style = cache(lambda number_format: book.add_format({"num_format": number_format}))
        for place, (name, values) in enumerate(zip(cells.columns, columns, strict=True)):
            for row, value in enumerate([given_name(name), *values]):
                if value is not None:
                    _write_cell(sheet, (row, place), value, style, from_1904)
    file.write(buffer.getvalue())


def _write_cell(
    sheet: Worksheet, at: tuple[int, int], value: Any, style: Callable[[str], Format], from_1904: bool
) -> None:
    kind = type(value)
    if kind in (int, float, Decimal) and _fits_a_cell(value):
        sheet.write_number(*at, value if kind is int else _Exact(value))
    elif kind is bool:
        sheet.write_boolean(*at, value)
    elif kind is Padded:
        sheet.write_number(*at, value.number, style(value.number_format))
    elif kind is ErrorValue:
        sheet._write_error(*at, value.text)  # The public method refuses newer errors, such as #SPILL!.
    elif kind in TIME_FORMATS and (days := _serial(value, from_1904)) is not None:
        sheet.write_number(*at, _Exact(days), style(TIME_FORMATS[kind]))
    else:  # Never a formula or a link.
        sheet.write_string(*at, f"{value:f}" if kind is Decimal else str(value))


def _fits_a_cell(number: int | float | Decimal) -> bool:
    if isinstance(number, float):
        return math.isfinite(number)
    small = abs(number) < EXACT_BELOW
    return small and (isinstance(number, int) or Decimal(f"{number:.{EXACT_DIGITS}g}") == number)


def _serial(value: datetime.date | datetime.time | datetime.timedelta, from_1904: bool) -> float | None:
    """The number of days that stands for a value in a workbook. None for a date before the first."""
    if isinstance(value, datetime.timedelta):
        return value / DAY
    if isinstance(value, datetime.time):
        return since_midnight(value) / DAY
    moment = (
        value
        if isinstance(value, datetime.datetime)
        else datetime.datetime(value.year, value.month, value.day)
    )
    # Excel counts a 29 February 1900.
    epoch = (1904, 1, 1) if from_1904 else (1899, 12, 30 if (value.year, value.month) >= (1900, 3) else 31)
    days = (moment.replace(tzinfo=None) - datetime.datetime(*epoch)) / DAY
    return days if days >= 1 else None


def _values(column: pl.Series) -> list[Any]:
    in_nanoseconds = column.dtype == pl.Time or getattr(column.dtype, "time_unit", None) == "ns"
    if in_nanoseconds and (column.to_physical() % 1000 != 0).any():  # Too fine for a number of days.
        return column.dt.to_string().to_list()
    return _as_numbers(column) if column.dtype == pl.String else column.to_list()


def _as_numbers(column: pl.Series) -> list[Any]:
    """Text from a CSV file becomes numbers where a whole column would read back the same, unlike 007."""
    values = column.to_list()
    if column.cast(pl.Float64, strict=False).null_count() > column.null_count():
        return values
    numbers = [text and whole(float(text)) for text in values]
    exact = all(
        text is None or (str(n) == text and len(text) <= EXACT_DIGITS)
        for n, text in zip(numbers, values, strict=True)
    )
    return numbers if exact else values
