"""Telling a column of paths to images."""

import polars as pl

from fewlabel.data.columns.cells import sample_cells

IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"),
    *(".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"),
)
# Images too, but not ones that we read: cameras' raw files, drawings and specialists' formats.
UNREAD_SUFFIXES = (
    *(".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".raw", ".rw2", ".srw"),
    *(".dcm", ".dds", ".emf", ".eps", ".exr", ".fits", ".hdr", ".j2k", ".jp2", ".jxl", ".jxr", ".pcx"),
    *(".psd", ".qoi", ".svg", ".tga", ".wmf", ".xcf"),
)


def look_like_images(cells: pl.Series) -> bool:
    """Most cells suffice: an odd file among images then fails by name, and does not hide the column."""
    sample = sample_cells(cells)
    if not (readable := _count_paths(sample, IMAGE_SUFFIXES)):
        return False
    return 2 * (readable + _count_paths(sample, UNREAD_SUFFIXES)) > len(sample)


def _count_paths(cells: pl.Series, suffixes: tuple[str, ...]) -> int:
    endings = "|".join(suffix[1:] for suffix in suffixes)
    paths = cells.filter(cells.str.contains(rf"(?i)^[^\n]+\.(?:{endings})$"))
    return len(paths) and int((~paths.str.contains("://", literal=True)).sum())
