"""Opening one image, given as a path, bytes, a PIL image or a uint8 array."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from fewlabel.data.limits import MAX_IMAGE_PIXELS, check_limit
from fewlabel.errors import InputError

# Naming the formats keeps Pillow from handing a file to an outside program, as it does for PostScript.
FORMATS = ("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
WORKING_SIDE = 1024


def open_image(source: Any, row: int) -> Image.Image:
    """The image in RGB, upright, and no larger than an encoder can use."""
    with _naming_errors(source, row), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        image = _opened(source)
        check_limit(image.width * image.height, MAX_IMAGE_PIXELS, "pixels")
        image.thumbnail((WORKING_SIDE, WORKING_SIDE))
        return _in_rgb(ImageOps.exif_transpose(image))


def image_content(source: Any, row: int) -> bytes:
    """Bytes that differ whenever the image does."""
    with _naming_errors(source, row):
        if isinstance(source, str | bytes):
            return source if isinstance(source, bytes) else _file(source).read_bytes()
    image = open_image(source, row)
    return repr(image.size).encode() + image.tobytes()


def _opened(source: Any) -> Image.Image:
    if isinstance(source, Image.Image):
        return source.copy()
    if isinstance(source, np.ndarray):
        channels_first = source.ndim == 3 and source.shape[0] in (1, 3) and source.shape[2] not in (1, 3)
        pixels = source.transpose(1, 2, 0) if channels_first else source
        return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    content = source if isinstance(source, bytes) else _file(source).read_bytes()
    return Image.open(io.BytesIO(content), formats=FORMATS)


def _file(path: str) -> Path:
    if not Path(path).is_file():
        raise InputError("there is no such file")
    return Path(path)


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit greys to white.
        greys = np.asarray(image)
        image = Image.fromarray((greys * (255 / max(255, greys.max()))).astype(np.uint8))
    if image.has_transparency_data:  # As on a page: what lies under clear pixels is often black.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


@contextmanager
def _naming_errors(source: Any, row: int) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, SyntaxError, Image.DecompressionBombError) as error:
        name = source if isinstance(source, str) else f"in row {row + 1} (counting from 1)"
        reason = (
            "it is not a known kind of image" if isinstance(error, Image.UnidentifiedImageError) else error
        )
        raise InputError(
            f"Cannot read the image {name}: {str(reason).rstrip('.')}. "
            "Replace or remove it; or, if the column holds no images, give it the type ignore."
        ) from error
