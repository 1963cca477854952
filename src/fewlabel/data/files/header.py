"""From a grid to a table: naming the columns, and leaving out what lies above the data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fewlabel.data.columns.column_names import match_columns, name_key, safe_name
from fewlabel.data.columns.ids import is_id_name
from fewlabel.data.columns.units import is_unit, unit_in_name
from fewlabel.data.files.delimited import too_many_cells
from fewlabel.data.files.first_rows import FirstRows, Header
from fewlabel.data.files.ids import counts_rows
from fewlabel.data.files.other_rows import without_blank_rows, without_footers, without_repeated_header
from fewlabel.data.files.sources import NO_HEADER
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError


def as_table(
    grid: Table,
    expected: Sequence[str] = (),
    given: str | None = None,
    is_known: Callable[[str], bool] = lambda cell: False,
) -> Table:
    """`given` is the user's --header. Without it, see `FirstRows`."""
    grid = without_blank_rows(grid)
    header = given_header(grid, given) if given else FirstRows(grid, expected, is_known).header()
    guessed_none = header.names is None and not given
    return with_header(grid, header, expected).noting(
        "has no header, so its columns are numbered." * guessed_none
    )


def given_header(grid: Table, given: str) -> Header:
    if given.lower() == NO_HEADER:
        return Header(None, 0)
    if not (span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", given)):
        raise InputError(
            f"--header takes a line such as 3, lines such as 1-2, or {NO_HEADER}; not {given!r}."
        )
    rows = np.flatnonzero((grid.lines >= int(span[1])) & (grid.lines <= int(span[2] or span[1])))
    if not len(rows):
        raise InputError(f"--header names {grid.unit} {given} of {grid.path.name}, where no row starts.")
    return Header(int(rows[0]), int(rows[-1]) + 1)


def with_header(grid: Table, header: Header, expected: Sequence[str] = ()) -> Table:
    top, lines = header.data if header.names is None else header.names, grid.lines
    table = grid.keep(
        slice(header.data, None), f"skipped what is above {grid.unit} {lines[top]}." * bool(top)
    )
    if header.names is None:
        return without_footers(_named(table, [None] * table.cells.width, headed=False))
    if header.data > top + 1:
        table = table.noting(f"read {grid.unit}s {lines[top]} to {lines[header.data - 1]} as the header.")
    table = without_repeated_header(table, grid.cells.row(top))
    names = _names(grid, top, header.data, expected)
    table = _named(table, [None, *names[:-1]] if _lacks_first_name(table, names) else names, headed=True)
    last = grid.cells.row(header.data - 1) if header.data > top + 1 else ()
    units = {name: unit_in_name(f" {cell}") for name, cell in zip(table.columns, last, strict=False) if cell}
    return without_footers(replace(table, units={name: own for name, own in units.items() if is_unit(own)}))


def _lacks_first_name(table: Table, names: Sequence[str | None]) -> bool:
    """R writes no name above its row numbers, not even a blank one."""
    first = names[0] or ""
    if table.unit != "line" or names[-1] or len(first) < 2 or is_id_name(first):
        return False
    return counts_rows(table.cells.to_series()) and not is_blank(table.cells[:, -1]).all()


def _names(grid: Table, row: int, end: int, expected: Sequence[str]) -> list[str | None]:
    """The row's cells. The header's other rows give the names that it lacks, blank or expected."""
    rows = [[cell if cell and cell.strip() else None for cell in own] for own in grid.cells[:end].rows()]
    names, *others = rows[row:]
    # A row of group headings may lie directly above, but a title is a lone cell.
    above = rows[row - 1] if row and grid.lines[row - 1] + 1 == grid.lines[row] else []
    others += [above] * (sum(map(bool, above)) > 1)
    found = match_columns(expected, [name for name in names if name])
    lacking = {name_key(name) for name, own in zip(expected, found, strict=True) if own is None}
    for other in others:
        for place, cell in enumerate(other):
            # A merged cell heads this column and the blank one after it.
            merged = (
                other is not above and place + 1 < len(names) and other[place + 1] and not names[place + 1]
            )
            if cell and (
                not names[place] or ((merged or name_key(cell) in lacking) and names[place] not in found)
            ):
                names[place] = cell
    return names


def _named(table: Table, names: Sequence[str | None], headed: bool) -> Table:
    columns = list(table.cells)
    while len(columns) > 1 and not names[len(columns) - 1]:
        if (filled := ~is_blank(columns[-1])).any():
            if headed and table.unit == "line":
                raise InputError(too_many_cells(table.place(filled.arg_true()[0]), table.dialect.separator))
            break
        columns.pop()
    distinct: dict[str, None] = {}
    for place, cell in enumerate(names[: len(columns)], start=1):
        name = safe_name(cell) if cell else f"column {place}"
        while name in distinct:
            name = f"{name} ({place})"
        distinct[name] = None
    cells = pl.DataFrame([column.alias(name) for column, name in zip(columns, distinct, strict=True)])
    return replace(table, cells=cells)
