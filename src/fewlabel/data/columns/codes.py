"""Postal and product codes. They may be all digits, but neighbouring ones need have nothing in common."""

import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import SAMPLE_ROWS, sample_cells, without_missing
from fewlabel.data.columns.column_names import name_words
from fewlabel.data.columns.ids import is_quantity

HEAD_ROWS = 50
_CODE_NAME = re.compile(
    r"(?:.* )?(?:zip|postal|plz|postleitzahl|postnummer|postnr|npa|cep"
    r"|sku|upc|ean|gtin|isbn|fips|naics|mcc|icd|version)(?: ?\d+)?"
    r"|(?:.* )?(?<!of )(?:zip|post|postal|pin|bar)?code|(?:code|c[oó]digo|kod|codice)(?: .*)?"
)
_REFERENCE_NAME = re.compile(
    r".+ id|(?:part|produ[ck]t|item|article|artikel|model|store|shop|branch|filiale)"
    r" ?(?:number|nummer|no|nr)?"
)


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
    """By the column's name, or by the leading zeros of values that repeat."""
    if not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return False
    name = " ".join(name_words(cells.name))
    if _CODE_NAME.fullmatch(name) or _REFERENCE_NAME.fullmatch(name):
        sample = sample_cells(cells)
        spelled = sample.str.contains(r"^(?:\d+\.0|[\w/ -]{0,20}|\w{1,4}(?:\.\w{1,3})+)$").all()
        return spelled and 2 * sample.str.contains(r"\d").sum() > len(sample) and sample.n_unique() > 2
    digits = _repeated_digits(cells)
    if digits is None or not (digits.str.starts_with("0").any() or len(digits[0]) > 18):
        return False
    return not digits.str.contains(r"^(?:[01]\d|2[0-3])[0-5]\d$").all()  # Times such as 0930.


def may_hold_codes(numbers: pl.Series) -> bool:
    """A few scattered whole numbers could be postal codes, or salaries. They are read as both."""
    # Wide tables have many columns, and a few cells rule out nearly all of them.
    head = [cell for cell in numbers.head(HEAD_ROWS).to_list() if cell is not None and cell == cell]
    if not 0 < len(set(head)) <= 0.8 * len(head) or min(head) <= 0 or max(head) < 100:
        return False
    if any(cell % 1 for cell in head) or is_quantity(numbers.name):
        return False
    present = numbers.drop_nans().drop_nulls()
    sample = present.gather_every(len(present) // SAMPLE_ROWS + 1).to_numpy()
    values = np.unique(sample)
    if (
        (values % 1).any()
        or not 0 < values[0] <= values[-1] < 2**53
        or not 5 <= len(values) <= len(sample) / 4
    ):
        return False
    gaps = np.diff(values).astype(np.int64)
    return bool(np.gcd.reduce(gaps) == 1 and np.median(gaps) > 10)


def _repeated_digits(cells: pl.Series) -> pl.Series | None:
    """A sample of the cells, if all have the same number of digits, at least four, and most repeat."""
    # Wide tables have many columns, and a few cells rule out nearly all of them.
    head = (str(cell).removesuffix(".0") for cell in cells.head(HEAD_ROWS).to_list() if cell and cell == cell)
    if (
        not (first := next(head, "")).isdigit()
        or len(first) < 4
        or any(len(own) != len(first) for own in head)
    ):
        return None
    sample = sample_cells(cells).str.strip_suffix(".0")
    even = sample.str.contains(rf"^[0-9]{{{len(first)}}}$").all()
    return sample if even and 2 * sample.n_unique() <= len(sample) else None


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
