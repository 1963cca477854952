"""A folder of images as a table. The folder that holds an image names its class."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from fewlabel.data.columns.images import IMAGE_SUFFIXES
from fewlabel.data.files.table import Table, numbered
from fewlabel.errors import InputError

UNLABELLED_FOLDERS = {"unlabelled", "unlabeled"}


def read_folder(folder: Path) -> Table:
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [path for path in files if not any(part.startswith((".", "__MACOSX")) for part in path.parts)]
    images = [path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise InputError(
            f"The folder {folder} holds no Parquet files, and no images ({', '.join(IMAGE_SUFFIXES)})."
        )
    cells = {"image": [path.as_posix() for path in images], "label": [_label(path) for path in images]}
    table = replace(
        numbered(folder, pl.DataFrame(cells, dict.fromkeys(cells, pl.String))),
        id="image",
        target="label",
        is_image_folder=True,
    )
    others = len(visible) - len(images)
    return table.noting(f"skipped {others:,} files that are not images." if others else "")


def _label(path: Path) -> str | None:
    unlabelled = UNLABELLED_FOLDERS & {part.lower() for part in path.parent.parts}
    return None if unlabelled else path.parent.name or None
