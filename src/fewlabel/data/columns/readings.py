"""Parse a frame's columns by their given or guessed types, and record how each was read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from fewlabel.data.columns.cells import without_missing
from fewlabel.data.columns.codes import holds_codes
from fewlabel.data.columns.dates import are_day_numbers, century_pivot, is_day_first, parse_dates
from fewlabel.data.columns.guess import guess_type
from fewlabel.data.columns.numbers import Numbers, parse_numbers, shows_decimal_comma
from fewlabel.data.columns.times import parse_hours
from fewlabel.data.columns.units import is_unit
from fewlabel.data.columns.urls import url_words
from fewlabel.data.defaults import CLOCK_TYPES, DATE_TYPES, NUMBER_TYPES
from fewlabel.data.features import LEAST_ROWS, Oddity
from fewlabel.errors import InputError


@dataclass(frozen=True)
class Reading:
    """`type` is one of COLUMN_TYPES. `note` says why a column was ignored, or what was odd about it.

    New rows must agree with the `unit` of numbers, which is empty for none, and the `pivot` of two-digit
    years. The defaults stand for a model that did not record them.
    """

    name: str
    type: str
    note: str = ""
    unit: str | None = None
    pivot: int = 77


def read_columns(frame: pl.DataFrame, types: Mapping[str, str]) -> tuple[pl.DataFrame, list[Reading]]:
    """The frame with its numbers, dates and times parsed, and a reading for each column."""
    names = [name for name in frame.columns if types.get(name, "number") == "number"]
    plain = plain_numbers(frame[:, names])
    read = {
        cells.name: (plain[cells.name], Reading(cells.name, "number", unit=""))
        if cells.name in plain and (cells.name in types or not (holds_codes(cells) or are_day_numbers(cells)))
        else _read_column(cells, types.get(cells.name))
        for cells in frame
    }
    # One column's spelling settles that of the others, where 1.234 could be either.
    if any(reading.type == "number-comma" for _, reading in read.values()):
        for name, (_, reading) in read.items():
            if reading.type == "number" and name not in types and frame[name].dtype == pl.String:
                read[name] = _read_numbers(frame[name], "number-comma")
    return pl.DataFrame([cells for cells, _ in read.values()]), [reading for _, reading in read.values()]


def plain_numbers(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """The columns that need only a cast, all at once: this is what keeps large and wide tables fast."""
    names = [name for name, own in frame.schema.items() if own.is_numeric() or own in (pl.String, pl.Boolean)]
    candidates = frame[:, names]
    cast = candidates.cast(pl.Float64, strict=False)
    return {
        numbers.name: numbers
        for numbers, cells in zip(cast, candidates, strict=True)
        if numbers.null_count() == cells.null_count()
    }


def parse_cells(cells: pl.Series, reading: Reading) -> tuple[pl.Series, Oddity | None]:
    """Any column but one of numbers, and the cells that could not be read."""
    check_plain(cells, reading.type)
    if reading.type in DATE_TYPES:
        values, what = (
            parse_dates(cells, is_day_first(cells, DATE_TYPES[reading.type]), reading.pivot),
            "dates",
        )
    elif reading.type in CLOCK_TYPES:
        values, what = parse_hours(cells), "times such as 14:30"
    else:
        return url_words(cells) if reading.type == "url" else cells, None
    failed = cells.filter(values.is_null()).drop_nulls()
    return values, unread_cells(values, without_missing(failed).drop_nulls() if len(failed) else failed, what)


def check_plain(cells: pl.Series, kind: str) -> None:
    if kind not in ("image", "vector", "ignore") and (
        cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)
    ):
        raise InputError(f"Column {cells.name!r} holds {cells.dtype} values, which cannot be read as {kind}.")


def read_numbers(cells: pl.Series, prefer_comma: bool, unit: str | None = None) -> Numbers:
    check_plain(cells, "number")
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        numbers = cells if cells.dtype.is_numeric() else cells.to_physical()
        return Numbers(numbers.cast(pl.Float64), False, cells.clear())
    return parse_numbers(cells, prefer_comma, unit)


def unread_cells(read: pl.Series, unread: pl.Series, what: str) -> Oddity | None:
    if len(unread) > read.count():
        raise InputError(f"Column {read.name!r} should hold {what}, but has cells such as {unread[0]!r:.40}.")
    return Oddity(read.name, "read as missing", len(unread), unread[0]) if len(unread) else None


def _read_column(cells: pl.Series, given: str | None) -> tuple[pl.Series, Reading]:
    kind, reason = (given, "as asked" if given == "ignore" else "") if given else guess_type(cells)
    if kind in NUMBER_TYPES:
        return _read_numbers(cells, kind)
    reading = Reading(cells.name, kind, reason)
    if kind in DATE_TYPES:
        check_plain(cells, kind)
        day_first = is_day_first(cells, DATE_TYPES[kind])
        kind = next(name for name, order in DATE_TYPES.items() if order == day_first)
        reading = Reading(cells.name, kind, pivot=century_pivot(cells))
    values, odd = parse_cells(cells, reading)
    return values, replace(reading, note=odd.in_words) if odd else reading


def _read_numbers(cells: pl.Series, kind: str) -> tuple[pl.Series, Reading]:
    parsed = read_numbers(
        cells,
        prefer_comma=kind == "number-comma" or bool(cells.dtype == pl.String and shows_decimal_comma(cells)),
    )
    odd = unread_cells(parsed.values, parsed.unread, "numbers")
    note = odd.in_words if odd else ""
    if not (parsed.decimal_comma or odd) and cells.dtype == pl.String and cells.str.contains(r"\d,\d").any():
        note = "commas separate thousands"
    # Most cells have the unit, but among a few it may be any word, which a model must not hold.
    unit = (
        parsed.unit
        if parsed.values.count() >= 2 * LEAST_ROWS or not parsed.unit or is_unit(parsed.unit)
        else None
    )
    return parsed.values, Reading(cells.name, NUMBER_TYPES[parsed.decimal_comma], note, unit)
