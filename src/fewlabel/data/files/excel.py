"""Reading and writing workbooks."""

import datetime
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from fewlabel.data.columns.names import given_name, match_columns
from fewlabel.data.files.delimited import HEAD_ROWS
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.files.unpack import check_archive
from fewlabel.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
EXACT_BELOW = 10**15  # Excel keeps fifteen digits.


def read_sheet(path: Path, sheet: str | None, expected: Sequence[str]) -> tuple[Table, list[list[Any]]]:
    """A sheet as a grid of text, and as rows of typed values. By default, the first with an expected name."""
    check_archive(path)
    with CalamineWorkbook.from_path(path) as book:
        names = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
        fitting = (name for name in names if len(names) == 1 or _mentions(book, name, expected))
        name = match_columns([sheet], book.sheet_names)[0] if sheet else next(fitting, names[0])
        if name is None:
            raise InputError(f"There is no sheet {sheet!r} in {path.name}. It has: {', '.join(names)}.")
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    rows = [[_value(cell) for cell in row] for row in rows]
    columns = [[None if cell is None else str(cell) for cell in column] for column in zip_longest(*rows)]
    cells = pl.DataFrame([pl.Series(f"column {i + 1}", own, pl.String) for i, own in enumerate(columns)])
    note = f"read the sheet {name!r}; --sheet names another." if len(names) > 1 and not sheet else ""
    return numbered(path, cells).noting(note), rows


def _mentions(book: CalamineWorkbook, sheet: str, names: Sequence[str]) -> bool:
    head = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    return any(any(match_columns(names, [str(cell) for cell in row])) for row in head)


def with_types(table: Table, rows: list[list[Any]]) -> Table:
    """Columns wholly of numbers, dates or truth values get their type back; mixed ones stay text."""
    columns = list(table.cells)
    for place, column in enumerate(columns):
        values = [rows[line - 1][place] for line in table.lines.tolist()]
        types = {type(value) for value in values if value is not None}
        if types == {datetime.date, datetime.datetime}:
            values = [value and datetime.datetime.fromisoformat(str(value)) for value in values]
        elif types != {int, float} and len(types) != 1:
            continue
        columns[place] = pl.Series(column.name, values, strict=False)
    return replace(table, cells=pl.DataFrame(columns))


def _value(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_BELOW:
        return int(cell)
    return None if cell == "" else cell


def check_fits(cells: pl.DataFrame, added_columns: int) -> None:
    too_long = any((c.str.len_chars() > MAX_CHARACTERS).any() for c in cells if c.dtype == pl.String)
    if too_long or len(cells) > MAX_ROWS or cells.width + added_columns > MAX_COLUMNS:
        raise InputError(
            f"Excel holds at most {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CHARACTERS:,} "
            "characters a cell, and this table has more. Write .csv or .parquet."
        )


def write_sheet(cells: pl.DataFrame, file: BinaryIO) -> None:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "remove_timezone": True}) as book:
        # A fixed date makes the same table give the same bytes.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        patterns = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
        styles = {dtype: book.add_format({"num_format": pattern}) for dtype, pattern in patterns.items()}
        for place, column in enumerate(cells):
            style = styles.get(column.dtype.base_type())
            for row, value in enumerate([given_name(column.name), *_as_numbers(column)]):
                if _needs_text(value):
                    sheet.write_string(row, place, str(value))  # Never a formula or a link.
                elif value is not None:
                    sheet.write(row, place, value, style)
    file.write(buffer.getvalue())


def _as_numbers(column: pl.Series) -> list[Any]:
    """Text from a CSV file becomes numbers where a whole column would read back the same, unlike 007."""
    values = column.to_list()
    if column.dtype != pl.String or column.cast(pl.Float64, strict=False).null_count() > column.null_count():
        return values
    numbers = [text and _value(float(text)) for text in values]
    exact = all(
        text is None or (str(n) == text and len(text) <= 15) for n, text in zip(numbers, values, strict=True)
    )
    return numbers if exact else values


def _needs_text(value: Any) -> bool:
    if isinstance(value, datetime.date):
        return value.year < 1900
    if isinstance(value, float):
        return not math.isfinite(value)
    return isinstance(value, str) or (isinstance(value, int) and abs(value) >= EXACT_BELOW)
