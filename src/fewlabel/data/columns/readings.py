"""Parse a frame's columns by their given or guessed types, and record how each was read."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from fewlabel.data.columns.cells import without_missing
from fewlabel.data.columns.dates import is_day_first, parse_dates
from fewlabel.data.columns.guess import guess_type
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.defaults import DATE_TYPES, NUMBER_TYPES
from fewlabel.errors import InputError


@dataclass(frozen=True)
class Reading:
    """`type` is one of COLUMN_TYPES. `note` says why a column was ignored, or what was odd about it."""

    name: str
    type: str
    note: str = ""


def read_columns(frame: pl.DataFrame, types: Mapping[str, str]) -> tuple[pl.DataFrame, list[Reading]]:
    """The frame with its numbers and dates parsed, and a reading for each column."""
    plain = _plain_numbers(frame, types)
    read = {
        cells.name: (plain[cells.name], Reading(cells.name, "number"))
        if cells.name in plain
        else _read_column(cells, types.get(cells.name))
        for cells in frame
    }
    # One column's spelling settles that of the others, where 1.234 could be either.
    if any(reading.type == "number-comma" for _, reading in read.values()):
        for name, (_, reading) in read.items():
            if reading.type == "number" and name not in types and frame[name].dtype == pl.String:
                read[name] = _read_numbers(frame[name], "number-comma")
    return pl.DataFrame([cells for cells, _ in read.values()]), [reading for _, reading in read.values()]


def _plain_numbers(frame: pl.DataFrame, types: Mapping[str, str]) -> dict[str, pl.Series]:
    """The columns that need only a cast, all at once: this is what keeps large and wide tables fast."""
    names = [
        name
        for name, dtype in frame.schema.items()
        if types.get(name, "number") == "number" and (dtype.is_numeric() or dtype in (pl.String, pl.Boolean))
    ]
    candidates = frame[:, names]
    cast = candidates.cast(pl.Float64, strict=False)
    return {
        numbers.name: numbers
        for numbers, cells in zip(cast, candidates, strict=True)
        if numbers.null_count() == cells.null_count()
    }


def _read_column(cells: pl.Series, given: str | None) -> tuple[pl.Series, Reading]:
    kind, reason = (given, "as asked" if given == "ignore" else "") if given else guess_type(cells)
    if kind in (*NUMBER_TYPES, *DATE_TYPES, "category", "text") and (
        cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary)
    ):
        raise InputError(f"Column {cells.name!r} holds {cells.dtype} values, which cannot be read as {kind}.")
    if kind in NUMBER_TYPES:
        return _read_numbers(cells, kind)
    if kind in DATE_TYPES:
        day_first = is_day_first(cells, DATE_TYPES[kind])
        dates = parse_dates(cells, day_first)
        kind = next(name for name, order in DATE_TYPES.items() if order == day_first)
        unread = without_missing(cells.filter(dates.is_null())).drop_nulls()
        return dates, Reading(cells.name, kind, _note_unread(dates, unread, "dates"))
    return cells, Reading(cells.name, kind, reason)


def _read_numbers(cells: pl.Series, kind: str) -> tuple[pl.Series, Reading]:
    if cells.dtype.is_numeric() or cells.dtype.is_temporal():
        numbers = cells if cells.dtype.is_numeric() else cells.to_physical()
        return numbers.cast(pl.Float64), Reading(cells.name, "number")
    parsed = parse_numbers(cells, prefer_comma=kind == "number-comma")
    note = _note_unread(parsed.values, parsed.unread, "numbers")
    if not parsed.decimal_comma and not note and cells.cast(pl.String).str.contains(r"\d,\d").any():
        note = "commas separate thousands"
    return parsed.values, Reading(cells.name, NUMBER_TYPES[parsed.decimal_comma], note)


def _note_unread(read: pl.Series, unread: pl.Series, what: str) -> str:
    if len(unread) > read.count():
        raise InputError(f"Column {read.name!r} should hold {what}, but has cells such as {unread[0]!r:.40}.")
    return f"{len(unread):,} such as {unread[0]!r:.40} read as missing" if len(unread) else ""
