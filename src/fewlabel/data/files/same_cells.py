"""Two columns in a form that lets their cells be compared, although another program saved one of them."""

from urllib.parse import unquote

import polars as pl

from fewlabel.data.columns.cells import sample_cells, without_missing
from fewlabel.data.columns.dates import look_like_dates, parse_dates
from fewlabel.data.columns.images import look_like_images
from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files.write import flat


def comparable(theirs: pl.Series, ours: pl.Series) -> tuple[pl.Series, pl.Series]:
    """As text that is equal where the cells mean the same, and empty where they are missing."""
    theirs, ours = (without_missing(flat(cells.to_frame()).to_series()) for cells in (theirs, ours))
    if not theirs.drop_nulls().is_in(ours.implode()).all() and len(sample := sample_cells(ours)):
        if parse_numbers(sample).share_read >= 0.9:
            theirs, ours = _numbers(theirs, ours)
        elif look_like_dates(sample):
            theirs, ours = _dates(theirs), _dates(ours)
        elif look_like_images(sample):
            theirs, ours = file_names(theirs), file_names(ours)
        else:
            theirs, ours = plain_words(theirs), plain_words(ours)
    return theirs.fill_null(""), ours.fill_null("")


def file_names(paths: pl.Series) -> pl.Series:
    """Without folders, and without what Label Studio adds: a prefix, a signature, escapes and underscores."""
    plain = pl.Series([path and unquote(path) for path in paths], dtype=pl.String)
    plain = plain.str.replace(r"/upload/(?:\d+/)?[0-9a-f]{8}-", "/").str.replace(r"(\.\w{3,4})\?.*", "$1")
    return plain.str.replace(r"^.*[/\\=]", "").str.strip_chars().str.replace_all(" ", "_")


def plain_words(cells: pl.Series) -> pl.Series:
    """Without case, punctuation or spacing, unless a cell has nothing else."""
    text = cells.str.normalize("NFKC").str.to_lowercase()
    return text.str.replace_all(r"[\p{P}\s]+", " ").str.strip_chars().replace("", None).fill_null(text)


def _numbers(theirs: pl.Series, ours: pl.Series) -> tuple[pl.Series, pl.Series]:
    """To the decimals that both show, since a spreadsheet saves what it displays."""
    shown = [cells.str.extract(r"[.,](\d+)\D*$").str.len_chars().max() for cells in (theirs, ours)]
    tiny = any(cells.str.contains(r"\d[eE]-").any() for cells in (theirs, ours))
    decimals = min((count if isinstance(count, int) else 0 for count in shown if not tiny), default=30)

    def rounded(cells: pl.Series, numbers: pl.Series) -> pl.Series:
        values = pl.first().round(decimals, "half_away_from_zero") if decimals < 15 else pl.first()
        # Six digits are what single precision keeps, but a whole number may be an id.
        short = pl.when(values == values.floor()).then(values).otherwise(values.round_sig_figs(6)) + 0.0
        return numbers.to_frame().select(short.cast(pl.String)).to_series().fill_null(cells)

    def readings(cells: pl.Series) -> list[pl.Series]:
        return [rounded(cells, parse_numbers(cells, comma).values) for comma in (False, True)]

    # 1,234 may be either number, so each column is read in the way that matches the other.
    pairs = [(a, b) for b in readings(ours) for a in readings(theirs)]
    return max(pairs, key=lambda pair: pair[0].is_in(pair[1].implode()).sum())


def _dates(cells: pl.Series) -> pl.Series:
    """To the minute, and whichever of the day and the month comes first."""
    date = pl.first().dt
    day, month = pl.min_horizontal(date.day(), date.month()), pl.max_horizontal(date.day(), date.month())
    parts = pl.concat_str(date.strftime("%y %H:%M"), day, month, separator=" ")
    return parse_dates(cells, None).to_frame().select(parts).to_series().fill_null(cells)
