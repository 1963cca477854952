"""A folder of images as a table. The folder that holds an image names its class."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from fewlabel.data.columns.images import IMAGE_SUFFIXES, UNREAD_SUFFIXES
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.pictures import holds_image
from fewlabel.errors import InputError

UNLABELLED_FOLDERS = {"unlabelled", "unlabeled"}


def read_folder(folder: Path) -> Table:
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = [path for path in files if not any(part.startswith((".", "__MACOSX")) for part in path.parts)]
    images = [path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES]
    others = [path for path in visible if path.suffix.lower() not in IMAGE_SUFFIXES]
    _check_none_is_lost(folder, images, others)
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
    if not others:
        return table
    return table.noting(
        f"skipped {len(others):,} files that are not images, such as {others[0].as_posix()!r}."
    )


def _check_none_is_lost(folder: Path, images: list[Path], others: list[Path]) -> None:
    """Skipping an image would lose a row, unless it has a twin, as a camera's raw file has a JPEG."""
    twins = {path.with_suffix("") for path in images} | set(images)
    for path in (path for path in others if path.with_suffix("") not in twins):
        if path.suffix.lower() in UNREAD_SUFFIXES:
            raise InputError(
                f"Cannot read the image {folder / path}: {path.suffix} files are not supported. "
                "Convert it to JPEG or PNG, or move it out of the folder."
            )
        if holds_image(folder / path):
            raise InputError(
                f"{folder / path} is an image without an image's extension. "
                "Rename it, or move it out of the folder."
            )


def _label(path: Path) -> str | None:
    unlabelled = UNLABELLED_FOLDERS & {part.lower() for part in path.parent.parts}
    return None if unlabelled else path.parent.name or None
