import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook, CellError

from fewlabel.data.files.read import read_table
from fewlabel.data.files.table import Dialect
from fewlabel.data.files.write import write_table, write_with_columns

HOUR = timedelta(hours=1)
FORMATS = {date: "d mmm yy", datetime: "d mmm yy h:mm", time: "h:mm", timedelta: "[h]:mm"}


@pytest.fixture
def book(tmp_path):
    """Reads a workbook of these columns. A pair is a number and its format; text with a # is an error."""

    def book(**columns):
        with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
            book.add_worksheet("Cover").hide()
            sheet = book.add_worksheet("Rows & more")
            sheet.activate()
            for place, (name, cells) in enumerate(columns.items()):
                for row, cell in enumerate([name, *cells], start=2):
                    value, shown = cell if isinstance(cell, tuple) else (cell, FORMATS.get(type(cell), ""))
                    if str(value).startswith("#"):
                        sheet._write_error(row, place, value)
                    else:
                        sheet.write(row, place, value, book.add_format({"num_format": shown}))
        return read_table(tmp_path / "in.xlsx")

    return book


def copy(table, suffix=".xlsx"):
    path = table.path.with_name(f"out{suffix}")
    write_with_columns(table, pl.DataFrame({"row": range(len(table))}), path)
    return path


def first_column(path):
    sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    cells = [row[0] for row in sheet.to_python(preserve_errors=True, empty_as_none=True)[1:]]
    return [("error", cell.value) if isinstance(cell, CellError) else cell for cell in cells]


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        ([1.5, "#DIV/0!", "#SPILL!", 2], pl.Float64),
        ([30 * HOUR, "#N/A", -1.5 * HOUR], pl.Duration),
        ([time(9), 26 * HOUR], pl.Duration),
        ([time(0), "#REF!", time(23, 59, 59)], pl.Time),
        ([date(1999, 12, 31), "#VALUE!", datetime(2024, 1, 2, 3, 4), date(1900, 2, 3)], pl.Datetime),
        ([7, "7", "word", True, date(2024, 1, 2), time(8), -HOUR, "#NUM!"], pl.String),
        (["1", "2"], pl.String),
    ],
)
def test_cells_come_back_as_they_were_and_errors_are_missing(book, cells, dtype):
    table = book(a=cells)
    failed = [str(cell).startswith("#") for cell in cells]
    assert table.cells["a"].dtype == dtype
    assert table.cells["a"].is_null().to_list() == failed
    assert first_column(copy(table)) == [("error", c) if f else c for c, f in zip(cells, failed, strict=True)]


def test_a_csv_copy_shows_errors_and_durations_as_a_spreadsheet_does(book):
    table = book(a=[30 * HOUR, "#N/A", -HOUR / 2], b=[(7, "000"), 1.5, "#REF!"], c=[HOUR, HOUR, HOUR])
    rows = ["30:00:00,007,1:00:00,0", "#N/A,1.5,1:00:00,1", "-0:30:00,#REF!,1:00:00,2"]
    assert copy(table, ".csv").read_text().splitlines()[1:] == rows


def test_a_time_beyond_the_clock_is_a_duration(book):
    table = book(a=[(-0.0625, "h:mm"), (1.25, "hh:mm:ss"), (0.5, "h:mm")], b=[(45292.5, "h:mm")] * 3)
    assert table.cells["a"].to_list() == [-1.5 * HOUR, 30 * HOUR, 12 * HOUR]
    assert table.cells["b"][0] == datetime(2024, 1, 1, 12)


@pytest.mark.parametrize(
    ("number", "number_format", "seen"),
    [
        (501, "00000", "00501"),
        (1234567, "00000", "1234567"),
        (0, "[$-409]000_ ;@", "000"),
        (21341234, r"00000\-0000", "02134-1234"),
        (42, '"P-"0000', "P-0042"),
        (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (5, "0", 5),
        (5, "00.00", 5),
        (5000, "#,##0", 5000),
        (5.5, "000", 5.5),
    ],
)
def test_a_padded_number_is_the_text_that_it_shows(book, number, number_format, seen):
    table = book(a=[(number, number_format)])
    assert table.cells["a"][0] == seen
    assert first_column(copy(table)) == [number]
    assert read_table(copy(table)).cells["a"][0] == seen


@pytest.mark.parametrize(
    ("column", "written"),
    [
        (pl.Series([Decimal(10**19 + 1), Decimal(10**19 + 2)]), [str(10**19 + 1), str(10**19 + 2)]),
        (pl.Series([Decimal("0.12345678901234567891"), Decimal("19.99")]), ["0.12345678901234567891", 19.99]),
        (pl.Series([0.1 + 0.2, 0.3, 1e-7, 2.0**60]), [0.1 + 0.2, 0.3, 1e-7, 2.0**60]),
        (pl.Series([1]).cast(pl.Datetime("ns")), ["1970-01-01 00:00:00.000000001"]),
        (pl.Series([date(1850, 1, 1), date(1900, 1, 1)]), ["1850-01-01", date(1900, 1, 1)]),
    ],
)
def test_no_value_is_rounded_into_another(tmp_path, column, written):
    write_table(column.to_frame("a"), tmp_path / "t.xlsx", Dialect())
    assert first_column(tmp_path / "t.xlsx") == written


def test_text_that_looks_like_an_error_stays_text(tmp_path):
    write_table(pl.DataFrame({"a": ["#N/A"]}), tmp_path / "t.xlsx", Dialect())
    assert b't="e"' not in zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml")
