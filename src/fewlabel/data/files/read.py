"""Reading a table from a file of any supported format, chosen by its extension."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from fewlabel.data.columns.column_names import match_columns, named_safely
from fewlabel.data.columns.images import IMAGE_SUFFIXES
from fewlabel.data.files import excel
from fewlabel.data.files.arrays import read_arrays
from fewlabel.data.files.delimited import read_grid
from fewlabel.data.files.folder import read_folder
from fewlabel.data.files.header import as_table
from fewlabel.data.files.other_rows import without_blank_rows
from fewlabel.data.files.records import read_records
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.files.unpack import plain_name
from fewlabel.data.limits import MAX_CELL_BYTES, MAX_CELLS, MAX_COLUMNS, check_limit
from fewlabel.data.partitions import Partitions, parquet_files
from fewlabel.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
ARRAYS = (".npy", ".npz")


def format_of(path: Path) -> str:
    return plain_name(path).suffix.lower()


def read_table(
    path: Path,
    expected: Sequence[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
    header: str | None = None,
    is_known: Callable[[str], bool] = lambda cell: False,
    spaces_separate: bool = False,
) -> Table:
    """Unless the `header` is given, `expected` column names and cells known to be data help to find it."""
    with reading(path):
        table = _read(
            path,
            expected,
            encoding,
            sheet,
            lambda grid: as_table(grid, expected, header, is_known),
            spaces_separate,
        )
    table = replace(table, cells=named_safely(table.cells))
    if not len(table):
        raise InputError(f"{path.name} has no rows.")
    check_limit(table.cells.width, MAX_COLUMNS, f"columns in {path.name}")
    lengths = pl.col(pl.String).str.len_bytes()
    if table.cells.select(pl.max_horizontal(0, lengths.max())).item(0, 0) > MAX_CELL_BYTES:
        rows = table.cells.select(pl.any_horizontal(lengths > MAX_CELL_BYTES).arg_true())
        raise InputError(
            f"{table.place(rows.item(0, 0))} has a cell over the limit of {MAX_CELL_BYTES:,} bytes."
        )
    return table


def is_parquet(path: Path) -> bool:
    """A Parquet file, or a folder of them. Beside images, such a file only describes them."""
    found = bool(parquet_files(path))
    return found and not any(file.suffix.lower() in IMAGE_SUFFIXES for file in path.rglob("*"))


def open_stored(path: Path, needed: Sequence[str]) -> Table:
    """Parquet rows that stay on disk. Only those of the `needed` columns that exist are read."""
    with reading(path):
        stored = Partitions.open(path)
        if not stored.pieces:
            raise InputError(f"{path.name} has no rows.")
        names = list(dict.fromkeys(filter(None, match_columns(needed, stored.columns))))
        cells = stored.select(names).collect() if names else pl.DataFrame(height=stored.shape[0])
    return replace(numbered(path, cells), stored=stored)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # Each format's library has errors of its own.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot read {path.name} as a {format_of(path) or 'text'} file: {reason:.200}"
        ) from error


def _read(
    path: Path,
    expected: Sequence[str],
    encoding: str | None,
    sheet: str | None,
    headed: Callable[[Table], Table],
    spaces_separate: bool,
) -> Table:
    suffix = format_of(path)
    if is_parquet(path):
        stored = Partitions.open(path)
        check_limit(stored.shape[0] * stored.shape[1], MAX_CELLS, f"cells in {path.name}")
        return numbered(path, stored.collect())
    if path.is_dir():
        return read_folder(path)
    if suffix in ARRAYS:
        return read_arrays(path)
    if suffix in JSON:
        return read_records(path, encoding)
    if suffix in WORKBOOKS:
        grid, values = excel.read_sheet(path, sheet, expected)
        return excel.with_types(headed(grid), values)
    grid = read_grid(path, encoding, spaces_separate or suffix == ".content")
    return _linqs(without_blank_rows(grid)) if suffix == ".content" else headed(grid)


def _linqs(grid: Table) -> Table:
    """No header: an id, the features, and the class."""
    cells = grid.cells.clone()
    cells.columns = ["id", *(f"x{i}" for i in range(cells.width - 2)), "label"]
    return replace(grid, cells=cells, id="id", target="label")
