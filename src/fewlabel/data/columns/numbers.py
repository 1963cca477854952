"""Numbers as people write them: 1,234.5 or 1.234,5, with currency signs and marks for missing values."""

from dataclasses import dataclass

import polars as pl

from fewlabel.data.columns.cells import without_missing

_DECORATION = r"[\s'\u2019%\p{Sc}]|^(?:usd|eur|gbp|chf)|(?:usd|eur|gbp|chf)$"
_GROUPED = (
    r"^[+-]?(?:[1-9]\d{{0,2}}(?:[{0}]\d{{2,3}})*[{0}]\d{{3}}|\d*)(?:[{1}]\d*)?(?:e[+-]?\d+)?$|^[+-]?inf"
)


@dataclass(frozen=True, eq=False)
class Numbers:
    """`unread` holds the cells that are neither a number nor a mark for a missing one."""

    values: pl.Series
    decimal_comma: bool
    unread: pl.Series

    @property
    def share_read(self) -> float:
        read = self.values.count()
        return read / max(1, read + len(self.unread))


def parse_numbers(cells: pl.Series, prefer_comma: bool = False) -> Numbers:
    """Read the column by the decimal sign that fits more cells; `prefer_comma` settles a tie (1,234)."""
    text = without_missing(cells)
    plain = text.cast(pl.Float64, strict=False)
    if not prefer_comma and plain.count() == text.count():
        return Numbers(plain, False, text.clear())
    bare = (
        _without_unit(text.str.normalize("NFKC").str.to_lowercase())
        .replace({"true": "1", "false": "0"})
        .str.replace_all(_DECORATION, "")
        .str.replace("\u2212", "-")
        .str.replace(r"^\((.+)\)$|^([\d.,]+)-$", "-${1}${2}")
    )
    readings = [_read(text, bare, comma) for comma in (prefer_comma, not prefer_comma)]
    return min(readings, key=lambda numbers: len(numbers.unread))


def _without_unit(text: pl.Series) -> pl.Series:
    """12 kg is a number where the column has no other unit."""
    units = text.str.extract(r"^[-+]?[\d.,]*\d ?([\p{L}°/]{1,5})$").drop_nulls().unique()
    return text.str.strip_suffix(units[0]) if len(units) == 1 else text


def _read(text: pl.Series, bare: pl.Series, decimal_comma: bool) -> Numbers:
    group, point = ".," if decimal_comma else ",."
    digits = bare.str.replace_all(group, "", literal=True).str.replace(point, ".", literal=True)
    fits = bare.str.contains(_GROUPED.format(group, point))
    values = pl.select(pl.when(fits).then(digits.cast(pl.Float64, strict=False))).to_series().alias(text.name)
    return Numbers(values, decimal_comma, text.filter(values.is_null()).drop_nulls())
