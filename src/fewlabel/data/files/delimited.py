"""CSV and its kin, as a grid of text with no header yet."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import polars as pl

from fewlabel.data.files import formulas
from fewlabel.data.files.table import Dialect, Table
from fewlabel.data.files.unpack import read_bytes
from fewlabel.data.limits import MAX_CELL_BYTES, MAX_COLUMNS, check_limit
from fewlabel.errors import InputError

SAMPLE_BYTES = 2_000_000
SAMPLE_LINE_BYTES = 2000
HEAD_ROWS = 50


def read_grid(path: Path, encoding: str | None, spaces_separate: bool) -> Table:
    data, encoding = read_utf8(path, encoding)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    if data.startswith(b"```"):  # Pasted from Markdown.
        data = re.sub(rb"\A```\w*|(?<=\n)```\s*\Z", b"", data)
    sample = _sample(data)
    separator = _separator(sample)
    if not separator and spaces_separate:
        data, separator = re.sub(rb"(?<=\S) +(?=\S)", b"\t", data), "\t"
    separator = separator or ","
    quoted = b'"' in data
    cells = _parse(_requoted(data, separator, path) if quoted else data, separator, path)
    lines = np.arange(1, len(cells) + 1)
    if quoted:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        lines[1:] += breaks.cum_sum().to_numpy()[:-1]
    decimal_comma = separator == ";" and bool(re.search(r";-?\d+,\d+[;\r\n]", sample))
    dialect = Dialect(separator, encoding != "utf-8", decimal_comma)
    table = Table(path, formulas.restore(cells) if b"'" in data else cells, lines, "line", (), dialect)
    return table.noting("read as Windows-1252; --encoding names another." if encoding == "cp1252" else "")


def read_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8 without a byte-order mark, and the encoding that it had."""
    data = read_bytes(path)
    if encoding:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), f"given {encoding}"
    if b"\0" not in data[:4] and (data.isascii() or _is_utf8(data)):
        marked = data.startswith(codecs.BOM_UTF8)
        return data.removeprefix(codecs.BOM_UTF8), "utf-8-sig" if marked else "utf-8"
    # Other single-byte encodings cannot be told from Windows-1252 on a table's few words.
    found = charset_normalizer.from_bytes(data, cp_isolation=["utf_16", "utf_16_le", "cp1252"]).best()
    if found is None:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Name it with --encoding."
        )
    return str(found).encode(), found.encoding


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _sample(data: bytes) -> str:
    """The first lines but comments, with the inside of quoted cells left out."""
    head = re.sub(rb'(?<![^,;\t|\n])"(?:[^"]|"")*+(?:"|\Z)', b"x", data[:SAMPLE_BYTES])
    lines = [line[:SAMPLE_LINE_BYTES] for line in islice(io.BytesIO(head), HEAD_ROWS) if line[:2] != b"# "]
    return b"\n".join(line.rstrip(b"\r\n") for line in lines).decode(errors="ignore").replace("\0", "") + "\n"


def _separator(sample: str) -> str:
    """Empty for a single column, in which a sign may occur now and then."""
    lines = [line for line in sample.split("\n") if line.strip()] or [""]
    signs = [s for s in ",;\t|" if s in lines[0] or 2 * sum(s in line for line in lines) >= len(lines)]
    if len(signs) < 2:
        return "".join(signs)
    dialect = clevercsv.Detector().detect(sample.replace('"', "").replace("'", ""), signs)
    return (dialect and dialect.delimiter) or signs[0]


def _requoted(data: bytes, separator: str, path: Path) -> bytes:
    """Polars reads only regular quoting, so a file with a quote in a bare cell (5" disk) is rewritten."""
    sign = re.escape(separator) if separator == "|" else separator
    cell = rf'(?:"(?:[^"]|"")*"|[^"{sign}\n]*)'
    if pl.Series([data]).cast(pl.String).str.contains(rf"\A{cell}(?:(?:{sign}|\r?\n){cell})*\z")[0]:
        return data
    # In tab-separated files that are not regular, quotes are only text.
    rows = _rows(data, separator, path, csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(row for _, row in rows)
    return text.getvalue().encode()


def _parse(data: bytes, separator: str, path: Path) -> pl.DataFrame:
    widths = [len(row) for _, row in islice(_rows(data, separator, path), HEAD_ROWS)]
    if not (width := max(widths, default=0)):
        raise InputError(f"{path.name} is empty.")
    check_limit(width, MAX_COLUMNS, f"columns in {path.name}")
    # Polars takes the width from the first line, so a title gets a full line above it.
    titled, names = widths[0] < width, [f"column {i + 1}" for i in range(width)]
    source = f"{separator.join(names)}\n".encode() + data if titled else data
    try:
        return pl.read_csv(
            source, has_header=titled, new_columns=names, separator=separator, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        for line, row in _rows(data, separator, path):
            if len(row) > width:
                raise InputError(too_many_cells(f"{path.name}, line {line}", separator)) from None
        raise


def too_many_cells(place: str, separator: str) -> str:
    return f"{place} has more cells than the header. Put quotes around any cell that holds {separator!r}."


def _rows(
    data: bytes, separator: str, path: Path, quoting: int = csv.QUOTE_MINIMAL
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(MAX_CELL_BYTES, csv.field_size_limit()))
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader, line = csv.reader(text, delimiter=separator, quoting=quoting, strict=True), 1  # type: ignore[arg-type]
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell over the limit of {MAX_CELL_BYTES:,} bytes" if "limit" in str(error) else "a stray quote"
        )
        raise InputError(f"{path.name}, line {line} has {cause}, or a quote that is never closed.") from error
