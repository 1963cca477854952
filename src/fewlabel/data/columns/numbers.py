"""Numbers as people write them: 1,234.5 or 1.234,5, with units and marks for missing values."""

from dataclasses import dataclass

import polars as pl

from fewlabel.data.columns import units
from fewlabel.data.columns.cells import sample_cells, without_missing

_GROUPED = (
    r"^[+-]?(?:[1-9]\d{{0,2}}(?:[{0}]\d{{2,3}})*[{0}]\d{{3}}|\d*)(?:[{1}]\d*)?(?:e[+-]?\d+)?$|^[+-]?inf"
)


@dataclass(frozen=True, eq=False)
class Numbers:
    """`unread` holds the cells that are neither a number nor a mark for a missing one.

    `unit` is the one that most cells are written with, or empty.
    """

    values: pl.Series
    decimal_comma: bool
    unread: pl.Series
    unit: str = ""

    @property
    def share_read(self) -> float:
        read = self.values.count()
        return read / max(1, read + len(self.unread))


def parse_numbers(cells: pl.Series, prefer_comma: bool = False, unit: str | None = None) -> Numbers:
    """Read the column by the decimal sign that fits more cells; `prefer_comma` settles a tie (1,234).

    Cells with a unit are converted to `unit`, or else to the commonest. Those that cannot be are unread.
    """
    if cells.dtype == pl.String and prefer_comma and not cells.str.contains(".", literal=True).any():
        plain = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if plain.count() == cells.count():
            return Numbers(plain.fill_nan(None), True, cells.clear())
    text = without_missing(cells)
    plain = text.cast(pl.Float64, strict=False)
    if plain.count() == text.count() and not (prefer_comma and text.str.contains(".", literal=True).any()):
        return Numbers(plain, prefer_comma, text.clear())
    return _spelled(text, prefer_comma, unit)


def _spelled(text: pl.Series, prefer_comma: bool, unit: str | None) -> Numbers:
    bare = text.str.normalize("NFKC") if text.str.contains(r"[^\x00-\x7f]").any() else text
    usual, factors = "", pl.Series([1.0])
    if bare.str.contains(r"[\p{L}\p{Sc}%°]").any():
        bare, written, multiples = units.split_units(bare)
        usual, factors = _conversions(written, text.count(), unit)
        factors *= multiples
    if bare.str.contains(r"[^0-9.,-]|.-").any():
        bare = (
            bare.str.to_lowercase()
            .replace({"true": "1", "false": "0"})
            .str.replace_all(r"[\s'\u2019]", "")
            .str.replace("\u2212", "-")
            .str.replace(r"^\((.+)\)$|^([\d.,]+)-$", "-${1}${2}")
        )
    first = _read(text, bare, prefer_comma, factors, usual)
    if not len(first.unread):
        return first
    return min(first, _read(text, bare, not prefer_comma, factors, usual), key=lambda own: len(own.unread))


def shows_decimal_comma(cells: pl.Series) -> bool | None:
    """None where either decimal sign reads the cells, as with 12 and 1,234."""
    sample = sample_cells(cells)
    point, comma = (parse_numbers(sample, preferred).decimal_comma for preferred in (False, True))
    return point if point == comma else None


def _conversions(written: pl.Series, present: int, wanted: str | None) -> tuple[str, pl.Series]:
    """The unit of most cells, and each cell's factor."""
    counts = written.alias("unit").drop_nulls().value_counts().sort(["count", "unit"], descending=True)
    found = counts["unit"].to_list()
    # Several endings that are no units make a code, such as 12A, or a rank, such as 2nd.
    commonest = found[0] if len(found) == 1 or (found and units.is_unit(found[0])) else ""
    target = wanted or commonest
    factors = {unit: units.factor(unit, target) for unit in found[:100]}
    converted = written.replace_strict(factors, default=None, return_dtype=pl.Float64) if found else written
    each = pl.select(pl.when(written.is_null()).then(1.0).otherwise(converted.cast(pl.Float64))).to_series()
    return commonest if 2 * written.count() > present else "", each


def _read(text: pl.Series, bare: pl.Series, decimal_comma: bool, factors: pl.Series, unit: str) -> Numbers:
    group, point = ".," if decimal_comma else ",."
    digits = bare.str.replace_all(group, "", literal=True).str.replace(point, ".", literal=True)
    fits = bare.str.contains(_GROUPED.format(group, point))
    values = pl.select(pl.when(fits).then(digits.cast(pl.Float64, strict=False))).to_series() * factors
    return Numbers(values.alias(text.name), decimal_comma, text.filter(values.is_null()).drop_nulls(), unit)
