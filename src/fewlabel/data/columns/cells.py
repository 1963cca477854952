"""Cells as text: the marks of a missing value, and a sample to judge a column by."""

from itertools import product

import polars as pl

MISSING_WORDS = ["na", "n/a", "#n/a", "nan", "null", "none", "?", "-"]
MISSING = [*MISSING_WORDS, "", "nil", "--", ".", "\u2013", "\u2014"]
MISSING += ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
# In every case, which is quicker than lowering the case of each cell.
_SPELLED = sorted(
    {"".join(own) for mark in MISSING for own in product(*zip(mark, mark.upper(), strict=True))}
)
SAMPLE_ROWS = 2000


def without_missing(cells: pl.Series) -> pl.Series:
    """Trimmed text, with null for every mark of a missing value."""
    text = cells.cast(pl.String).str.strip_chars()
    return text.set(text.is_in(_SPELLED).fill_null(False), None)


def sample_cells(cells: pl.Series) -> pl.Series:
    """Trimmed text from all over the column, with nothing missing."""
    present = cells.drop_nulls()
    return without_missing(present.gather_every(len(present) // SAMPLE_ROWS + 1)).drop_nulls()
