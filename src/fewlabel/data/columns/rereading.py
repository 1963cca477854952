"""Parse new rows to match fitted ones. Their file may have its own decimal sign and units."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from fewlabel.data.columns import units
from fewlabel.data.columns.numbers import Numbers, shows_decimal_comma
from fewlabel.data.columns.readings import Reading, parse_cells, plain_numbers, read_numbers, unread_cells
from fewlabel.data.defaults import NUMBER_TYPES
from fewlabel.data.features import Oddity
from fewlabel.errors import InputError

_MAYBE_THOUSANDS = re.compile(r"-?\d+|-?[1-9]\d{0,2}\.\d{3}")
MOST_WITNESSES, FEW_ROWS = 50, 10


def reread_columns(
    frame: pl.DataFrame, readings: Sequence[Reading], sizes: Mapping[str, float]
) -> tuple[pl.DataFrame, list[Oddity]]:
    """`sizes` has the typical size of each fitted column of numbers."""
    numeric = frame[:, [own.name for own in readings if own.type in NUMBER_TYPES]]
    plain = plain_numbers(numeric)
    doubtful = _may_group_thousands([cells for cells in numeric if cells.dtype == pl.String])

    @cache
    def file_has_decimal_commas() -> bool | None:
        texts = [cells for cells in numeric if cells.dtype == pl.String][:MOST_WITNESSES]
        shown = set(map(shows_decimal_comma, texts)) - {None}
        return shown.pop() if len(shown) == 1 else None

    columns, oddities = [], []
    for reading in readings:
        cells, odd = frame[reading.name], None
        if reading.type not in NUMBER_TYPES:
            cells, odd = parse_cells(cells, reading)
        elif reading.name in plain and not _fitted_unit(reading) and reading.name not in doubtful:
            cells = plain[reading.name]
        else:
            parsed = _numbers(cells, reading, sizes.get(reading.name, 0), file_has_decimal_commas)
            cells, odd = parsed.values, unread_cells(parsed.values, parsed.unread, "numbers")
        columns.append(cells)
        if not cells.count():
            odd = Oddity(reading.name, "blank", len(cells), "")
        oddities += [odd] if odd else []
    return pl.DataFrame(columns), oddities


def _fitted_unit(reading: Reading) -> str | None:
    """That of the fitted cells or, if they had none, of the column's name."""
    if reading.unit != "":
        return reading.unit
    return unit if (unit := units.unit_in_name(reading.name)) and units.is_unit(unit) else None


def _may_group_thousands(texts: list[pl.Series]) -> set[str]:
    """The columns whose points may be those of 1.234 for 1234."""
    fitting = [
        own for own in texts if all(map(_MAYBE_THOUSANDS.fullmatch, filter(None, own.head(10).to_list())))
    ]
    # One search rules out all the columns of a wide table of counts.
    if not fitting or not pl.concat(fitting).str.contains(".", literal=True).any():
        return set()
    return {cells.name for cells in fitting if cells.str.contains(".", literal=True).any()}


def _numbers(
    cells: pl.Series, reading: Reading, size: float, file_sign: Callable[[], bool | None]
) -> Numbers:
    """The column's own cells settle the decimal sign; or else the other columns; or else the fitted size."""
    wanted = _fitted_unit(reading)
    comma = file_sign() if cells.dtype == pl.String else False
    parsed = read_numbers(cells, reading.type == "number-comma" if comma is None else comma, wanted)
    if comma is None:
        other = read_numbers(cells, not parsed.decimal_comma, wanted)
        # The two differ a thousandfold, and the fitted sign yields only to a clearly better size.
        parsed = other if _gap(other.values, size) + 1 < _gap(parsed.values, size) else parsed
    if reading.unit is None or parsed.unit == (wanted or ""):
        return parsed
    if {parsed.unit, reading.unit} == {"%", ""}:  # A spreadsheet shows 0.12 as 12%.
        scaled = parsed.values * (100 if reading.unit else 0.01)
        return replace(parsed, values=min(parsed.values, scaled, key=lambda own: _gap(own, size)))
    if not parsed.unit and parsed.values.count() >= FEW_ROWS and _gap(parsed.values, size) > 2.5:
        raise InputError(
            f"Column {cells.name!r} has no unit, and its numbers are far from the fitted ones, which were in "
            f"{wanted}. Write the unit in its cells."
        )
    if not parsed.unit or (units.factor(parsed.unit, wanted) if wanted else units.is_currency(parsed.unit)):
        return parsed
    fitted = f"in {wanted}" if wanted else "without a unit"
    raise InputError(
        f"Column {cells.name!r} is in {parsed.unit}, but the model was fitted on numbers {fitted}. "
        "Convert the column, and write it as it was for the fit."
    )


def _gap(values: pl.Series, size: float) -> float:
    """How many powers of ten lie between the values' usual size and the fitted one."""
    usual = values.abs().filter(values != 0).drop_nans().median()
    return abs(math.log10(usual / size)) if isinstance(usual, float) and size else 0.0
