"""The units that numbers are written with, and the factors between them."""

import re
import unicodedata

import polars as pl

CURRENCIES = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "chf": "chf"}
_SCALES: list[dict[str, float]] = [
    {"mg": 1e-3, "g": 1, "gram": 1, "kg": 1e3, "kilo": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1},
    {"ms": 1e-3, "s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 2**10, "mib": 2**20, "gib": 2**30},
    {"m/s": 1, "km/h": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704},
    {"w": 1, "kw": 1e3},
    {"wh": 1, "kwh": 1e3},
]
_KNOWN = {unit for scale in _SCALES for unit in scale}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
_CURRENCY = rf"(?i)^(?:us\$|{'|'.join(list(CURRENCIES)[::-1]).replace('$', '[$]')})|\p{{Sc}}"
_SUFFIX = r"\s?([\p{L}°/%]{1,5}|\p{L}+/\p{L}+)$"


def split_units(text: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    """For each cell: the number as text, its unit or null, and a multiple such as the 1,000 of 1.2k."""
    if not text.str.contains(r"[\p{L}°%]").any():  # Only signs such as $, which are far quicker to find.
        return text.str.replace(r"\p{Sc}", ""), text.str.extract(r"\p{Sc}", 0), pl.Series([1.0])
    currency, text = text.str.extract(_CURRENCY, 0), text.str.replace(_CURRENCY, "").str.strip_chars()
    multiple = text.str.extract(rf"^[^\p{{L}}]*\d({'|'.join(_MULTIPLES)})$")
    suffix = text.str.extract(rf"^[^\p{{L}}]*[\d)]{_SUFFIX}")
    number = pl.select(
        pl.when(suffix.is_null()).then(text).otherwise(text.str.replace(_SUFFIX, ""))
    ).to_series()
    spelled = currency.fill_null(suffix.set(multiple.is_not_null(), None))
    units = spelled.replace({own: _plain(own) for own in spelled.drop_nulls().unique()})
    return (
        number,
        units,
        multiple.replace_strict(_MULTIPLES, default=1.0, return_dtype=pl.Float64).fill_null(1),
    )


def factor(unit: str, wanted: str) -> float | None:
    """What turns a number in `unit` into one in the `wanted` unit, if anything does."""
    found = (scale[unit] / scale[wanted] for scale in _SCALES if unit in scale and wanted in scale)
    return 1.0 if unit == wanted else next(found, None)


def is_unit(unit: str) -> bool:
    return unit in _KNOWN or is_currency(unit) or unit == "%"


def is_currency(unit: str) -> bool:
    return unit in CURRENCIES.values() or (len(unit) == 1 and unicodedata.category(unit) == "Sc")


def unit_in_name(name: str) -> str:
    """As in weight_kg, or Weight (kg)."""
    found = re.search(r"[\s_(\[]([^\s_()\[\]]+)[)\]]?\s*$", name)
    return _plain(found[1]) if found else ""


def _plain(unit: str) -> str:
    # Case tells megabits from megabytes, and milli from mega.
    if re.fullmatch(r"[KkMGT]b|mM|M[gmsW]|°.", unit) or (len(unit) <= 2 and unit.lower() not in _KNOWN):
        return unit
    unit = CURRENCIES.get(unit.lower(), unit.lower())
    return unit[:-1] if unit not in _KNOWN and unit.endswith("s") and unit[:-1] in _KNOWN else unit
