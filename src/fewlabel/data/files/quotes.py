"""Telling the quotes that enclose a cell from those that are part of its text."""

import re
from pathlib import Path

import polars as pl

from fewlabel.errors import InputError

# Programs often write these by joining cells, since text rarely holds them. Any quote is then only text.
RARE_SEPARATORS = "\t|"


def regularly_quoted(data: bytes, separator: str, path: Path) -> bytes:
    """The text as RFC 4180 has it, which is all that Polars reads: 5" disk becomes "5"" disk"."""
    text, sign = pl.Series([data]).cast(pl.String), r"\|" if separator == "|" else separator
    cell = rf'(?:"(?:[^"]|"")*"|[^"{sign}\n]*)'
    regular = text.str.contains(rf"\A{cell}(?:(?:{sign}|\r?\n){cell})*\r?\z")[0]
    if regular and not (separator in RARE_SEPARATORS and _swallow_rows(text, separator)):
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


def _swallow_rows(text: pl.Series, separator: str) -> bool:
    """Whether some quoted cell runs over lines that are each shaped like a row."""
    line, cells, quotes = pl.col("line"), pl.col("cells"), pl.col("quotes")
    lines = (
        text.str.split("\n")[0]
        .to_frame("line")
        .filter(line.str.strip_chars(" \r") != "")
        .select(cells=line.str.count_matches(separator, literal=True), quotes=line.str.count_matches('"'))
        .with_columns(row=((quotes.cum_sum() - quotes) % 2 == 0).cum_sum())
    )
    usual = lines.filter(pl.col("row").is_unique() & ((quotes == 0) | (pl.col("row") == 1)))["cells"].unique()
    rows = lines.filter(pl.col("row").is_duplicated()).group_by("row")
    swallows = cells.is_in(usual.implode()).all() & (cells.sum() > (usual.max() or 0))
    return rows.agg(swallows)["cells"].any()
