"""Telling the quotes that enclose a cell from those that are part of its text."""

import re
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError

# Programs often write these by joining cells, since text rarely holds them. Any quote is then only text.
RARE_SEPARATORS = "\t|"
FEW_SPANS = 3
_LINE, _SEPARATORS, _QUOTES, _ROW = (pl.col(name) for name in ("line", "separators", "quotes", "row"))


def regularly_quoted(data: bytes, separator: str, path: Path) -> bytes:
    """The text as RFC 4180 has it, which is all that Polars reads: 5" disk becomes "5"" disk"."""
    text, sign = pl.Series([data]).cast(pl.String), r"\|" if separator == "|" else separator
    cell = rf'(?:"(?:[^"]|"")*"|[^"{sign}\n]*)'
    regular = text.str.contains(rf"\A{cell}(?:(?:{sign}|\r?\n){cell})*\r?\z")[0]
    if regular and not _swallow_rows(text, separator, path):
        return data

    def mended(found: re.Match[bytes]) -> bytes:
        if enclosed := found.groupdict().get("enclosed"):
            return enclosed
        if found[0].startswith(b'"') and separator not in RARE_SEPARATORS:
            line = data.count(b"\n", 0, found.start()) + 1
            raise InputError(
                f"{path.name}, line {line} has a stray quote, or a quote that is never closed. "
                "Within a quoted cell, write each quote twice."
            )
        return b'"' + found[0].replace(b'"', b'""') + b'"'

    bare = rf'[^"{sign}\n]*+"[^{sign}\r\n]*+'
    enclosed = rf' *+(?P<enclosed>"(?:[^"]++|"")*+") *+(?![^{sign}\r\n])'
    cells = bare if separator in RARE_SEPARATORS else f"{enclosed}|{bare}"
    return re.sub(rf"(?<![^{sign}\n])(?:{cells})".encode(), mended, data)


def _swallow_rows(text: pl.Series, separator: str, path: Path) -> bool:
    """Whether quoted cells run over lines that are each shaped like a row, and so are no cells at all."""
    rare, start = separator in RARE_SEPARATORS, rf"(?:\A|[\n{separator}])"
    # Between commas, only a quote that runs over three lines is suspect. Stray quotes do not come doubled.
    span = rf'{start}"[^"\n]*\n[^"]*"' if rare else rf'{start}"[^"\n]*\n[^"\n]*{separator}[^"\n]*\n'
    if not text.str.contains(span)[0] or text.str.contains(r'[^\n,;\t|]""')[0]:
        return False
    lines = _lines(text, separator)
    usual = lines.filter(_ROW.is_unique() & ((_QUOTES == 0) | (_ROW == 1)))["separators"].unique()
    most = usual.max() or 0
    shaped = _SEPARATORS.is_in(usual.implode()).all() & (_SEPARATORS.sum() > most)
    spans = (
        lines.filter(_ROW.is_duplicated())
        .group_by("row")
        .agg(pl.len(), pl.col("number").min(), shaped=shaped)
    )
    if spans.is_empty() or not spans["shaped"].all():
        return False
    longer, few = (spans["len"] > 2).all(), len(spans) <= FEW_SPANS
    if rare and (longer or most != 1 or (few and _cut_cells_fit(lines, separator))):
        return True
    if few and (rare or longer):
        raise InputError(
            f"{path.name}, line {spans['number'].min()!s} opens a quote that runs over lines shaped like "
            "rows. If it is stray, delete it. If they are one cell, save the table as .xlsx or .jsonl."
        )
    return False


def _lines(text: pl.Series, separator: str) -> pl.DataFrame:
    """Each line that is not blank, with its counts, and its `row` if quotes do enclose cells."""
    return (
        text.str.split("\n")[0]
        .to_frame("line")
        .with_row_index("number", 1)
        .filter(_LINE.str.strip_chars(" \r") != "")
        .with_columns(
            separators=_LINE.str.count_matches(separator, literal=True), quotes=_LINE.str.count_matches('"')
        )
        .with_columns(row=((_QUOTES.cum_sum() - _QUOTES) % 2 == 0).cum_sum())
    )


def _cut_cells_fit(lines: pl.DataFrame, separator: str) -> bool:
    """Whether the cell beside each line break within quotes could be an id or a label, as in other lines."""
    first, last = (_LINE.str.strip_chars("\r").str.split(separator).list.get(place) for place in (0, -1))
    starts, ends = (
        own.is_in(own.filter(_ROW.is_unique()).implode()) | own.str.contains(r"^\d*$")
        for own in (first, last)
    )
    spans = lines.with_columns(starts=starts, ends=ends).filter(_ROW.is_duplicated()).group_by("row")
    return spans.agg(pl.col("starts").last() | pl.col("ends").first())["starts"].all()
