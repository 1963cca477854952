"""Postal and product codes. They may be all digits, but neighbouring ones need have nothing in common."""

import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import sample_cells, without_missing
from fewlabel.data.columns.names import name_words

HEAD_ROWS = 50
_CODE_NAME = re.compile(
    r"(?:.* )?(?:zip|postal|plz|postleitzahl|cep|sku|upc|ean|gtin|isbn|fips|naics|mcc|icd)(?: ?\d+)?"
    r"|(?:.* )?(?<!of )(?:zip|post|postal|pin|bar)?code|(?:code|c[oó]digo) .*"
)
_REFERENCE_NAME = re.compile(r".+ id|(?:part|product|item|article|model|store|shop|branch) (?:number|no|nr)")


@dataclass(frozen=True)
class CodePart:
    """What `pattern` matches of each code, once the zeros that fill `digits` places are restored."""

    column: str
    digits: int
    pattern: str

    @property
    def name(self) -> str:
        return self.column if self.pattern == ".+" else f"{self.column} (start)"

    def of(self, cells: pl.Series) -> pl.Series:
        text = without_missing(cells).str.replace(r"^(\d+)\.0$", "$1")
        padded = pl.when(text.str.contains(r"^\d+$")).then(text.str.zfill(self.digits)).otherwise(text)
        return pl.select(padded.str.extract(f"^{self.pattern}", 0).alias(self.name)).to_series()


def holds_codes(cells: pl.Series) -> bool:
    """By the column's name or, for digits, by leading zeros or by a few scattered values of one length."""
    if not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return False
    name = " ".join(name_words(cells.name))
    if _CODE_NAME.fullmatch(name) or _REFERENCE_NAME.fullmatch(name):
        sample = sample_cells(cells)
        spelled = sample.str.contains(r"^(?:\d+\.0|[\w/ -]{0,20}|\p{L}[\w.]{0,11})$").all()
        return spelled and 2 * sample.str.contains(r"\d").sum() > len(sample) and sample.n_unique() > 2
    # Wide tables have many columns, and a few cells rule out nearly all of them.
    head = (str(cell).removesuffix(".0") for cell in cells.head(HEAD_ROWS).to_list() if cell and cell == cell)
    if (
        not (first := next(head, "")).isdigit()
        or len(first) < 4
        or any(len(own) != len(first) for own in head)
    ):
        return False
    sample = sample_cells(cells).str.strip_suffix(".0")
    if not sample.str.contains(rf"^[0-9]{{{len(first)}}}$").all() or 2 * sample.n_unique() > len(sample):
        return False
    if len(first) > 18 or sample.str.starts_with("0").any():
        return len(first) > 4 or not sample.str.contains(r"^(?:[01]\d|2[0-3])[0-5]\d$").all()  # Not 0930.
    values = np.sort(sample.unique().cast(pl.Int64).to_numpy())
    scattered = len(values) > 4 and np.gcd.reduce(np.diff(values)) == 1 and np.median(np.diff(values)) > 20
    dates = sample.str.contains(r"^(?:19|20)\d\d(?:0\d|1[0-2])|^1\d{9}").all()
    return bool(len(first) > 4 and scattered and 4 * len(values) <= len(sample) and not dates)


def code_parts(cells: pl.Series) -> list[CodePart]:
    """The whole code if it repeats, and its start if whole codes are too many for a few labels to cover."""
    text = CodePart(cells.name, 0, ".+").of(cells).drop_nulls()
    lengths = text.filter(text.str.contains(r"^\d+$")).str.len_chars()
    digits = int(lengths.max() or 0) if len(lengths) else 0  # type: ignore[arg-type]
    whole, most = CodePart(cells.name, digits, ".+"), 2 * math.isqrt(len(text))
    distinct = whole.of(text).n_unique()
    parts = [whole] if 2 * distinct <= len(text) else []
    # The start of an id says when it was issued, which in a sorted file gives the class away.
    serial = not parts and whole.of(text).is_sorted() and text.str.extract(r"^\D*", 0).n_unique() == 1
    if (parts and distinct <= most) or serial or name_words(cells.name)[-1:] == ["id"]:
        return parts
    for pattern in r"[^\W_]+", r"\p{L}+", *(f".{{{length}}}" for length in range(8, 0, -1)):
        if 1 < (start := CodePart(cells.name, digits, pattern)).of(text).drop_nulls().n_unique() <= most:
            return [*parts, start]
    return parts
