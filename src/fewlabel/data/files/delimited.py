"""CSV and its kin, as a grid of text with no header yet."""

import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np
import polars as pl

from fewlabel.data.files import formulas
from fewlabel.data.files.quotes import regularly_quoted
from fewlabel.data.files.table import Dialect, Table
from fewlabel.data.files.text import read_utf8
from fewlabel.data.limits import MAX_COLUMNS, check_limit
from fewlabel.errors import InputError

SAMPLE_BYTES = 2_000_000
SAMPLE_LINE_BYTES = 2000
HEAD_ROWS = 50


def read_grid(
    path: Path, encoding: str | None, spaces_separate: bool = False, rewrite: Callable[[bytes], bytes] = bytes
) -> Table:
    """`rewrite` changes the text before it is parsed, and must keep its lines."""
    data, encoding = read_utf8(path, encoding)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    if data.startswith(b"```"):  # Pasted from Markdown.
        data = re.sub(rb"\A```\w*|(?<=\n)```\s*\Z", b"", data)
    data = rewrite(data)
    sample = _sample(data)
    separator = _separator(sample, ".tsv" in path.name.lower())
    if not separator and spaces_separate:
        data, separator = re.sub(rb'(?<=\S) +(?=\S)(?![^"\n]*"(?:\s|$))|(?<=\S) +(?=")', b"\t", data), "\t"
    separator = separator or ","
    quoted = b'"' in data
    cells = _parse(regularly_quoted(data, separator, path) if quoted else data, separator, path)
    lines = np.arange(1, len(cells) + 1)
    if quoted:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        lines[1:] += breaks.cum_sum().to_numpy()[:-1]
    dialect = Dialect(separator, encoding != "utf-8", separator == ";" and _has_decimal_commas(sample))
    table = Table(path, formulas.restore(cells) if b"'" in data else cells, lines, "line", (), dialect)
    return table.noting("read as Windows-1252; --encoding names another." if encoding == "cp1252" else "")


def too_many_cells(place: str, separator: str) -> str:
    return f"{place} has more cells than the header. Put quotes around any cell that holds {separator!r}."


def _sample(data: bytes) -> str:
    """The first lines but comments, with the inside of quoted cells left out."""
    head = re.sub(rb'(?<![^,;\t|\n])"(?:[^"]|"")*+"(?![^,;\t|\r\n])', b"x", data[:SAMPLE_BYTES])
    lines = [line[:SAMPLE_LINE_BYTES] for line in islice(io.BytesIO(head), HEAD_ROWS) if line[:2] != b"# "]
    return b"\n".join(line.rstrip(b"\r\n") for line in lines).decode(errors="ignore").replace("\0", "") + "\n"


def _separator(sample: str, named_tsv: bool) -> str:
    """Empty for a single column, in which a sign may occur now and then."""
    lines = [line for line in sample.split("\n") if line.strip()] or [""]
    signs = [s for s in "\t;,|" if s in lines[0] or 2 * sum(s in line for line in lines) >= len(lines)]
    if len(signs) < 2 or (named_tsv and "\t" in signs):
        return "".join(signs[:1])
    import clevercsv

    dialect = clevercsv.Detector().detect(re.sub("[\"']", "", sample), signs)
    return (dialect and dialect.delimiter) or signs[0]


def _has_decimal_commas(sample: str) -> bool:
    cell = r"(?m)(?:^|;)-?\d+{}(?:;|$)"
    return bool(re.search(cell.format(r",\d+"), sample)) and not re.search(cell.format(r"\.\d\d?"), sample)


def _parse(data: bytes, separator: str, path: Path) -> pl.DataFrame:
    head = list(islice(_widths(data, separator), 4 * HEAD_ROWS))
    width = max(own for _, own in head)
    # A blank extra cell is harmless, unless it comes of an unquoted sentence: good, cheap,
    if width > (usual := head[0][1]) == median_low(own for _, own in head):
        for start in (start for start, own in head if own > usual > 1):
            if re.match(rb'[^"#\n]*\w, \w[^"\n]*,\r?\n', data[start : start + SAMPLE_LINE_BYTES]):
                raise _overfull(data, start, separator, path)
    check_limit(width, MAX_COLUMNS, f"columns in {path.name}")
    schema = {f"column {i + 1}": pl.String for i in range(width)}
    try:
        return pl.read_csv(
            data, has_header=False, schema=schema, separator=separator, missing_columns="insert"
        )
    except pl.exceptions.PolarsError:
        for start in (start for start, own in _widths(data, separator) if own > width):
            raise _overfull(data, start, separator, path) from None
        raise


def _overfull(data: bytes, start: int, separator: str, path: Path) -> InputError:
    line = data.count(b"\n", 0, start) + 1
    return InputError(too_many_cells(f"{path.name}, line {line}", separator))


def _widths(data: bytes, separator: str) -> Iterator[tuple[int, int]]:
    """Where each row starts, and its number of cells."""
    for row in re.finditer(rb'(?:"[^"]*+"|[^"\n]++)*+(?:\n|\Z)', data):
        yield row.start(), 1 + b"".join(row[0].split(b'"')[::2]).count(separator.encode())
