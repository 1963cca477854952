"""What a column holds, judged from its cells."""

import polars as pl

from fewlabel.data.columns.cells import sample_cells
from fewlabel.data.columns.codes import code_parts, holds_codes
from fewlabel.data.columns.dates import are_day_numbers, look_like_dates
from fewlabel.data.columns.ids import is_id_name
from fewlabel.data.columns.images import look_like_images
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.columns.times import clock_type
from fewlabel.data.columns.urls import look_like_urls, url_words

_VECTOR = r"^\[\s*[-+.\d][-+.\deE,\s]*\]$"


def guess_type(cells: pl.Series) -> tuple[str, str]:
    """A column type, and the reason where that is "ignore"."""
    dtype = cells.dtype
    if dtype in (pl.Object, pl.Binary) or (isinstance(dtype, pl.Struct) and "bytes" in dtype.to_schema()):
        return "image", ""
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
        return "vector", ""
    if dtype.is_nested():
        return "ignore", "nested values"
    if dtype in (pl.Date, pl.Datetime) or are_day_numbers(cells):
        return "date", ""
    if dtype in (pl.Time, pl.Duration):
        return "time" if dtype == pl.Time else "duration", ""
    if holds_codes(cells):
        return ("code", "") if code_parts(cells) else ("ignore", "an id")
    if dtype.is_numeric() or dtype == pl.Boolean:
        return "number", ""
    sample = sample_cells(cells)
    if sample.is_empty():
        return "ignore", "empty"
    if dtype == pl.String:
        # Among few values, such as 1, 2, 3 and 4+, the odd one is a category and not a slip.
        if parse_numbers(sample).share_read >= (0.75 if 2 * sample.n_unique() > len(sample) else 0.95):
            return "number", ""
        if look_like_dates(sample):
            return "date", ""
        if clock := clock_type(sample):
            return clock, ""
        if look_like_images(sample):
            return "image", ""
        if look_like_urls(sample) and url_words(sample).n_unique() > 1:
            return "url", ""
        if sample.str.contains(_VECTOR).all():
            return "vector", ""
    return _guess_words(cells, sample)


def _guess_words(cells: pl.Series, sample: pl.Series) -> tuple[str, str]:
    distinct = cells.drop_nulls().n_unique()
    if cells.n_unique() == 1:
        return "ignore", "constant"
    # Scripts without spaces take about two characters a word.
    words = sample.str.count_matches(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{1,2}|\S+").sum() / len(
        sample
    )
    if cells.dtype != pl.String or 2 * distinct <= cells.count():
        return ("text" if (words >= 5 and distinct > 50) or _share_words(sample) else "category"), ""
    codes = words < 2 and sample.str.contains(r"\d").sum() > len(sample) / 2
    if (codes and distinct > 0.9 * len(cells)) or (is_id_name(cells.name) and words < 3):
        return "ignore", "an id"
    return ("category" if codes or (words < 1.5 and distinct <= 20) else "text"), ""


def _share_words(sample: pl.Series) -> bool:
    """Whether many different values are built from fewer words, as "Tesco north" and "Tesco south" are."""
    values = sample.cast(pl.String).drop_nulls().unique()
    words = [word for value in values for word in value.lower().split()]
    return sample.dtype == pl.String and len(values) > 20 and len(set(words)) < 0.5 * len(words)
