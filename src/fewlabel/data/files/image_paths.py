"""Cells that name image files."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from fewlabel.data.columns.images import IMAGE_SUFFIXES, look_like_images
from fewlabel.data.columns.names import match_columns
from fewlabel.data.files.table import Table


def is_image_path(cell: str, table: Table) -> bool:
    return cell.lower().endswith(IMAGE_SUFFIXES) and Path(_located(cell, table)).is_file()


def _located(image: str, table: Table) -> str:
    """The path of an image is relative to the table's own folder, or else to the current one."""
    path = image.strip().replace("\\", "/")
    beside = (table.path if table.is_image_folder else table.path.parent) / path
    return str(beside) if beside.is_file() else path


def with_image_paths(X: pl.DataFrame, table: Table, types: Mapping[str, str]) -> pl.DataFrame:
    given = dict(zip(match_columns(list(types), X.columns), types.values(), strict=True))
    columns = list(X)
    for place, cells in enumerate(columns):
        first = cells.drop_nulls().first() if cells.dtype == pl.String else None
        if not isinstance(first, str):
            continue
        guessed = first.strip().lower().endswith(IMAGE_SUFFIXES) and look_like_images(cells)
        if given.get(cells.name, "image" if guessed else None) == "image":
            columns[place] = pl.Series(
                cells.name, [path and _located(path, table) for path in cells], pl.String
            )
    return pl.DataFrame(columns)
