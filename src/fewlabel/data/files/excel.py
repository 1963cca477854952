"""Reading workbooks."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.files.cell_values import ErrorValue, Padded, as_text, since_midnight, whole
from fewlabel.data.files.delimited import HEAD_ROWS
from fewlabel.data.files.number_formats import apply_formats
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.files.unpack import check_archive
from fewlabel.errors import InputError


def read_sheet(path: Path, sheet: str | None, expected: Sequence[str]) -> tuple[Table, list[list[Any]]]:
    """A sheet as a grid of text, and as rows of typed values. By default, the first with an expected name."""
    check_archive(path)
    with CalamineWorkbook.from_path(path) as book:
        names = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
        fitting = (name for name in names if len(names) == 1 or _mentions(book, name, expected))
        name = match_columns([sheet], book.sheet_names)[0] if sheet else next(fitting, names[0])
        if name is None:
            raise InputError(f"There is no sheet {sheet!r} in {path.name}. It has: {', '.join(names)}.")
        found = book.get_sheet_by_name(name, load_merged_cells=False)
        cells = found.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_value(cell) for cell in row] for row in cells]
    apply_formats(path, name, rows)
    note = f"read the sheet {name!r}; --sheet names another." if len(names) > 1 and not sheet else ""
    return numbered(path, _as_grid(rows)).noting(note), rows


def _mentions(book: CalamineWorkbook, sheet: str, names: Sequence[str]) -> bool:
    head = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    return any(any(match_columns(names, [str(cell) for cell in row])) for row in head)


def _as_grid(rows: list[list[Any]]) -> pl.DataFrame:
    """Errors are blank, so that none is taken for a name or an id; but a row of them is still a row."""
    columns = [
        [None if cell is None or type(cell) is ErrorValue else as_text(cell) for cell in column]
        for column in zip(*rows, strict=True)
    ]
    for line, row in enumerate(rows):
        if all(cell is None or type(cell) is ErrorValue for cell in row):
            for column, cell in zip(columns, row, strict=True):
                column[line] = cell and cell.text
    return pl.DataFrame([pl.Series(f"column {i + 1}", own, pl.String) for i, own in enumerate(columns)])


def with_types(table: Table, rows: list[list[Any]]) -> Table:
    """Columns of one type get it back, and mixed ones stay text. Errors are missing values."""
    columns, originals, errors = list(table.cells), {}, 0
    lines = table.lines.tolist()
    for place, column in enumerate(columns):
        values = [rows[line - 1][place] for line in lines]
        types = set(map(type, values)) - {type(None)}
        if ErrorValue in types:
            failed = [row for row, value in enumerate(values) if type(value) is ErrorValue]
            column, errors = column.clone().scatter(failed, None), errors + len(failed)
            values = [None if type(value) is ErrorValue else value for value in values]
        columns[place] = _typed(column, values, types - {ErrorValue})
        if ErrorValue in types or columns[place].dtype in (pl.String, pl.Duration):
            originals[column.name] = [row[place] for row in rows]
    note = f"read {errors:,} error cells as missing values." if errors else ""
    return replace(table, cells=pl.DataFrame(columns), originals=originals).noting(note)


def _typed(text: pl.Series, values: list[Any], types: set[type]) -> pl.Series:
    if types == {datetime.date, datetime.datetime}:
        values = [value and datetime.datetime.fromisoformat(str(value)) for value in values]
    elif types == {datetime.time, datetime.timedelta}:
        values = [since_midnight(value) if type(value) is datetime.time else value for value in values]
    elif types in ({str}, {Padded}) or (types != {int, float} and len(types) != 1):
        return text
    return pl.Series(text.name, values, strict=False)


def _value(cell: Any) -> Any:
    if type(cell) is float:
        return whole(cell)
    if type(cell) is CellError:
        return ErrorValue(cell.value)
    return None if cell == "" else cell
