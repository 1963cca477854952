"""Cells that name image files."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.columns.images import IMAGE_SUFFIXES, look_like_images
from fewlabel.data.files.table import Table

GLANCED_CELLS = 20


def is_image_path(cell: str, table: Table) -> bool:
    return cell.lower().endswith(IMAGE_SUFFIXES) and Path(_located(cell, table)).is_file()


def _located(image: str, table: Table) -> str:
    """The path of an image is relative to the table's own folder, or else to the current one."""
    path = image.strip().replace("\\", "/")
    beside = (table.path if table.is_image_folder else table.path.parent) / path
    return str(beside) if os.path.isfile(beside) else path  # noqa: PTH113 (A long cell makes `is_file` raise.)


def with_image_paths(X: pl.DataFrame, table: Table, types: Mapping[str, str]) -> pl.DataFrame:
    given = dict(zip(match_columns(list(types), X.columns), types.values(), strict=True))
    columns = list(X)
    for place, cells in enumerate(columns):
        if given[cells.name] == "image" if cells.name in given else _name_images(cells):
            columns[place] = _with_located(cells, table)
    return pl.DataFrame(columns)


def _name_images(cells: pl.Series) -> bool:
    if isinstance(cells.dtype, pl.Struct):
        return "bytes" in cells.struct.fields
    if cells.dtype != pl.String:
        return False
    # A glance first, since the full test takes seconds on a table of many thousand columns.
    present = cells.drop_nulls()
    glance = present.gather_every(len(present) // GLANCED_CELLS + 1).to_list()
    return any(cell.rstrip().lower().endswith(IMAGE_SUFFIXES) for cell in glance) and look_like_images(cells)


def _with_located(cells: pl.Series, table: Table) -> pl.Series:
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        return pl.Series(cells.name, [path and _located(path, table) for path in cells], pl.String)
    if isinstance(cells.dtype, pl.Struct) and "path" in cells.struct.fields:
        fields = cells.struct.unnest()
        return fields.with_columns(_with_located(fields["path"], table)).to_struct(cells.name)
    return cells
