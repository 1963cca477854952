"""Images, given as paths, bytes, PIL images or uint8 arrays: embedded by a pretrained model, or as pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import without_missing
from fewlabel.data.datasets.preprocess import to_unit_range
from fewlabel.data.features import Block
from fewlabel.data.pictures import open_image
from fewlabel.encoders.pretrained.images import embed_images

MAX_PIXEL_SIDE = 64


@dataclass(frozen=True)
class ImageEncoder:
    """With no `model`, images become squares of `side` pixels: the fitted images' typical size, if small.

    `legacy` holds for models that release 0.1.0 saved, which must see images as they were fitted on them:
    cropped by the model's processor, pooled by the first token, and with float and signed greys clipped.
    """

    column: str
    suffix: str
    model: str | None
    side: int
    legacy: bool = False

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        sources, name = _sources(frame[self.column]), f"images{self.suffix}"
        if self.model is not None:
            return [Block("embedding", name, embed_images(sources, self.model, device, self.legacy))]
        side = self.side
        pixels = np.full((len(sources), side, side, 3), 128, np.uint8)
        for row, source in enumerate(sources):
            if source is not None:
                pixels[row] = np.asarray(open_image(source, row, self.legacy).resize((side, side)))
        return [Block("pixels", name, to_unit_range(pixels.transpose(0, 3, 1, 2)))]


def fit_images(cells: pl.Series, suffix: str, model: str | None) -> ImageEncoder:
    present = [(row, source) for row, source in enumerate(_sources(cells)) if source is not None]
    sides = [max(open_image(source, row).size) for row, source in present[:: len(present) // 15 + 1]]
    side = min(int(np.median(sides or [1])), MAX_PIXEL_SIDE)
    return ImageEncoder(cells.name, suffix, model, side)


def _sources(cells: pl.Series) -> list[Any]:
    sources = (without_missing(cells) if cells.dtype == pl.String else cells).to_list()
    # Hugging Face data sets store an image as its bytes, or else as its path.
    return [
        (own.get("bytes") or own.get("path") or None) if isinstance(own, dict) else own for own in sources
    ]
