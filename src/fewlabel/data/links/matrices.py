"""Links written as a matrix: rows against rows (adjacency), or rows against other things (incidence)."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.columns.numbers import parse_numbers
from fewlabel.data.files.ids import id_keys, positional_ids, positions
from fewlabel.data.files.table import Table
from fewlabel.errors import InputError

LEAST_NODES = 4  # Three lines of three numbers are as likely to be three weighted links.


def array_edges(file: Table, ids: pl.Series | None) -> Table:
    matrix = file.array
    if matrix is None or matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{file.path.name}: links in a NumPy file must be a square adjacency matrix.")
    nodes = _by_position(file, matrix.shape[0], ids)
    return _edges(file, sparse.coo_array(matrix), nodes, nodes)


def grid_edges(grid: Table, ids: pl.Series | None) -> tuple[Table, int] | None:
    """The links, and how many kinds of thing they join; or None if the grid is no matrix."""
    height, width = grid.cells.shape
    if width < 3 or (height > width + 1 and width <= 2 * LEAST_NODES):
        return None
    top = id_keys(pl.Series(grid.cells.row(0), dtype=pl.String))
    side = id_keys(grid.cells.to_series())
    if top[-1] is None and height == width:  # R writes no corner cell.
        top = top.shift(1)
    if len(top) == len(side) and _as_in_r(top[1:]).equals(_as_in_r(side[1:])):
        top = side
    both_named = side[1:].is_unique().all() and top[1:].is_unique().all() and not top[1:].has_nulls()
    if both_named and height == width and top[1:].sort().equals(side[1:].sort()):
        body, rows, columns, kinds = (slice(1, None), slice(1, None)), side[1:], top[1:], 1
    elif height == width + 1 and width >= LEAST_NODES and top.is_unique().all() and not top.has_nulls():
        body, rows, columns, kinds = (slice(1, None), slice(None)), top, top, 1
    elif height == width >= LEAST_NODES and not (both_named and not _is_number(top[1])):
        body, rows, columns, kinds = (slice(None), slice(None)), None, None, 1
    elif both_named and width > LEAST_NODES:
        body, rows, columns, kinds = (slice(1, None), slice(1, None)), side[1:], top[1:], 2
    else:
        return None
    values = _numbers(grid.cells[body], grid.dialect.decimal_comma)
    if values is None or not (
        (kinds == 1 and (body[1].start or _is_adjacency(values))) or (values == 0).mean() > 0.5
    ):
        return None
    counted = rows is not None and rows.equals(positional_ids(len(rows)))
    if rows is None or (kinds == 1 and counted and ids is not None and (positions(rows, ids) < 0).any()):
        rows = columns = _by_position(grid, len(values), ids)
    assert columns is not None
    return _edges(grid.keep(body[0]), sparse.coo_array(values), rows, columns), kinds


def _as_in_r(names: pl.Series) -> pl.Series:
    """R turns the names Ann Lee and 7 into Ann.Lee and X7 above a column."""
    return names.str.replace_all(r"\W", ".").str.replace(r"^X(\d)", "$1")


def _is_number(cell: str | None) -> bool:
    return parse_numbers(pl.Series([cell], dtype=pl.String)).share_read == 1


def _numbers(cells: pl.DataFrame, decimal_comma: bool) -> np.ndarray | None:
    """Blanks are zeros. None if any cell is a word."""
    read = parse_numbers(pl.concat(cells.get_columns()), decimal_comma)
    return None if len(read.unread) else read.values.fill_null(0).to_numpy().reshape(cells.width, -1).T


def _is_adjacency(values: np.ndarray) -> bool:
    """No edge list is this wide, and none is symmetric or has a constant diagonal."""
    return len(values) > 2 * LEAST_NODES or np.allclose(values, values.T) or np.ptp(values.diagonal()) == 0


def _by_position(file: Table, size: int, ids: pl.Series | None) -> pl.Series:
    if ids is None:
        return positional_ids(size)
    if len(ids) != size:
        raise InputError(
            f"{file.path.name} is a matrix of {size:,} nodes without ids, for a table of {len(ids):,} rows."
        )
    numbers = ids.cast(pl.Int64, strict=False)
    if not numbers.has_nulls() and np.ptp(numbers.to_numpy()) == size - 1 and not numbers.is_sorted():
        raise InputError(
            f"{file.path.name} is a matrix without ids, so its nodes could be in the order of the table's "
            "rows or of their ids. Sort the table by id, or put the ids in the matrix's first row and column."
        )
    return ids


def _edges(file: Table, matrix: sparse.coo_array, rows: pl.Series, columns: pl.Series) -> Table:
    heads, tails = matrix.coords
    cells = pl.DataFrame({"source": rows.gather(heads), "target": columns.gather(tails)})
    edges = replace(file, cells=cells.with_columns(weight=matrix.data.astype(float)), lines=file.lines[heads])
    if (wrong := ~(np.isfinite(matrix.data) & (matrix.data >= 0))).any():
        raise InputError(
            f"{edges.place(int(wrong.argmax()))} has the weight {matrix.data[wrong][0]}. "
            "A weight must be a finite number, zero or more."
        )
    return edges.noting(f"read as a matrix of {len(rows):,} x {len(columns):,}.")
