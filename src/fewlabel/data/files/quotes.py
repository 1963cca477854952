"""Telling the quotes that enclose a cell from those that are part of its text."""

import re
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError

# Programs often write these by joining cells, since text rarely holds them. Any quote is then only text.
RARE_SEPARATORS = "\t|"
FEW_SPANS = 3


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
    # Stray quotes do not come doubled, as those within a quoted cell do.
    if (
        not text.str.contains(rf'(?m)(?:^|[{separator}])"[^"\n]*$')[0]
        or text.str.contains(r'[^\n,;\t|]""')[0]
    ):
        return False
    line, cells, quotes, row = (pl.col(name) for name in ("line", "cells", "quotes", "row"))
    lines = (
        text.str.split("\n")[0]
        .to_frame("line")
        .with_row_index("number", 1)
        .filter(line.str.strip_chars(" \r") != "")
        .with_columns(
            cells=line.str.count_matches(separator, literal=True), quotes=line.str.count_matches('"')
        )
        .with_columns(row=((quotes.cum_sum() - quotes) % 2 == 0).cum_sum())
    )
    usual = lines.filter(row.is_unique() & ((quotes == 0) | (row == 1)))["cells"].unique()
    most = usual.max() or 0
    shaped = cells.is_in(usual.implode()).all() & (cells.sum() > most)
    # The cells between the two quotes are a label or an id, if they are like those of other lines.
    first, last = (line.str.strip_chars("\r").str.split(separator).list.get(place) for place in (0, -1))
    lines = lines.with_columns(
        starts=(first != "")
        & (first.is_in(first.filter(row.is_unique()).implode()) | first.str.contains(r"^\d+$")),
        ends=(last == "") | last.is_in(last.filter(row.is_unique()).implode()),
    )
    fitting = pl.col("starts").last() | pl.col("ends").first()
    spans = (
        lines.filter(row.is_duplicated())
        .group_by("row")
        .agg(pl.len(), pl.col("number").min(), shaped=shaped, fitting=fitting)
    )
    # A file whose writer does quote has other cells of several lines, or many.
    if spans.is_empty() or not spans["shaped"].all() or (len(spans) > FEW_SPANS and most == 1):
        return False
    longer = (spans["len"] > 2).all()
    if separator in RARE_SEPARATORS and (longer or most != 1 or spans["fitting"].all()):
        return True
    if separator in RARE_SEPARATORS or (longer and len(spans) <= FEW_SPANS):
        raise InputError(
            f"{path.name}, line {spans['number'].min()!s} opens a quote that runs over lines shaped like "
            "rows. If it is stray, delete it. If they are one cell, save the table as .xlsx or .jsonl."
        )
    return False
