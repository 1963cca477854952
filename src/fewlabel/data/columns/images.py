"""Telling a column of paths to images."""

import polars as pl

from fewlabel.data.columns.cells import sample_cells

IMAGE_SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_IMAGE_PATH = rf"(?i)^[^\n]+(?:{'|'.join(IMAGE_SUFFIXES).replace('.', '[.]')})$"


def look_like_images(cells: pl.Series) -> bool:
    sample = sample_cells(cells)
    return len(sample) > 0 and sample.str.contains(_IMAGE_PATH).all() and not sample.str.contains("://").any()
