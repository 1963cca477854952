"""The number formats that change what a cell of an .xlsx file means. Calamine does not report formats."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from fewlabel.data.files.cell_values import Padded

_BUILT_IN = {"20": "h:mm", "21": "h:mm:ss", "45": "mm:ss", "47": "mm:ss.0"}
_CLOCK = re.compile(r"(?i)(?:h+\\?:m+(?:\\?:s+)?|m+\\?:s+)(?:\.0+)?(?:;.*)?")
# A colour, a locale or a space as wide as a character; quoted or escaped text; or any other character.
_TOKEN = re.compile(r'\[[^\]]*\]|[_*].|"([^"]*)"|\\(.)|(.)')
# A pattern finds the few styles that matter many times faster than an XML parser visits every cell.
_CELL = (
    rb'c\s(?=[^>]*?\bs="(%b)")[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>'
    rb"\s*(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>)\s*)?<(?:\w+:)?v>([^<]+)"
)


def apply_formats(path: Path, sheet: str, rows: list[list[Any]]) -> None:
    """Makes zero-padded numbers in `rows` Padded, and times that no clock shows durations."""
    padded = cache(lambda number, own: Padded(number, own, _shown(number, _layout(own))))  # Codes repeat.
    for row, column, number_format, stored in _formatted_cells(path, sheet):
        value = rows[row][column]
        if type(value) is int and value >= 0 and _layout(number_format):
            rows[row][column] = padded(value, number_format)
        # Calamine takes -1:30 for 22:30, and 30:00 for a day in 1900. Beyond a year, it is a real date.
        elif isinstance(value, datetime.time | datetime.date) and _CLOCK.fullmatch(number_format):
            days = 0 if b":" in stored else float(stored)  # A cell may hold a time as ISO text.
            if days < 0 or 1 <= days < 366:
                rows[row][column] = datetime.timedelta(milliseconds=round(days * 86_400_000))


def _formatted_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, str, bytes]]:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        formats = {style: own for style, own in _formats(archive) if _layout(own) or _CLOCK.fullmatch(own)}
        if not formats:
            return
        cells = _part(archive, _sheet_part(archive, sheet))
    from xlsxwriter.utility import xl_cell_to_rowcol

    place = cache(lambda letters: xl_cell_to_rowcol(f"{letters.decode()}1")[1])
    for found in re.finditer(_CELL % b"|".join(formats), cells):
        style, letters, line, stored = found.groups()
        yield int(line) - 1, place(letters), formats[style], stored


def _formats(archive: zipfile.ZipFile) -> list[tuple[bytes, str]]:
    """Each style's number and its number format."""
    styles = ElementTree.fromstring(_part(archive, "styles.xml") or "<none/>")
    own = {node.get("numFmtId"): node.get("formatCode", "") for node in styles.iterfind("{*}numFmts/*")}
    ids = [node.get("numFmtId", "") for node in styles.iterfind("{*}cellXfs/{*}xf")]
    return [(b"%d" % style, own.get(id, _BUILT_IN.get(id, ""))) for style, id in enumerate(ids)]


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(_part(archive, "workbook.xml")).iterfind("{*}sheets/*")
    node = next(node for node in sheets if node.get("name") == sheet)
    link = next(value for name, value in node.items() if name.endswith("}id"))
    links = ElementTree.fromstring(_part(archive, "_rels/workbook.xml.rels"))
    return next(node.attrib["Target"] for node in links if node.get("Id") == link)


def _part(archive: zipfile.ZipFile, name: str) -> bytes:
    """Empty if there is none, as in an .ods file. Writers differ in the case and slashes of names."""
    wanted = "xl/" + name.lower().lstrip("/").removeprefix("xl/")
    found = [own for own in archive.namelist() if own.lower().replace("\\", "/") == wanted]
    return archive.read(found[0]) if found else b""


@cache
def _layout(number_format: str) -> tuple[tuple[str, bool], ...]:
    """The pieces of a format such as 00000 or "P-"000, each with whether it stands for a digit; or none."""
    pieces = []
    for quoted, escaped, plain in _TOKEN.findall(number_format):
        if plain == ";":
            break
        if plain and plain not in "0# -()/+":
            return ()
        pieces.append((quoted or escaped or plain, plain in ("0", "#")))
    digits = "".join(text for text, is_digit in pieces if is_digit)
    has_condition = re.search(r"\[[<=>]", number_format)
    return tuple(pieces) if "0" in digits[:-1] and not has_condition else ()


def _shown(number: int, layout: tuple[tuple[str, bool], ...]) -> str:
    """Digits fill their places from the right, and the first place takes all that are left."""
    places = "".join([text for text, is_digit in layout if is_digit])
    digits = str(number).zfill(len(places.lstrip("#")))
    if len(places) == len(layout):
        return digits
    last = ([""] * len(places) + list(digits))[1 - len(places) :]
    filled = iter([digits[: 1 - len(places)], *last])
    return "".join(next(filled) if is_digit else text for text, is_digit in layout).strip()
