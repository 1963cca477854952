"""Opening one image, given as a path, bytes, a PIL image or a uint8 array."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps
from pillow_heif import register_heif_opener

from fewlabel.data.limits import MAX_IMAGE_PIXELS, check_limit
from fewlabel.errors import InputError

# Naming the formats keeps Pillow from handing a file to an outside program, as it does for PostScript.
FORMATS = ("AVIF", "BMP", "GIF", "HEIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
WORKING_SIDE = 1024
_ERRORS = (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError)
_SIGNED = (2,)  # As a TIFF's SampleFormat tag has it.

register_heif_opener()


def open_image(source: Any, row: int, legacy: bool = False) -> Image.Image:
    """The image in RGB, upright, and no larger than an encoder can use. `legacy` is as in `ImageEncoder`."""
    with _naming_errors(source, row), warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        image = _opened(source)
        check_limit(image.width * image.height, MAX_IMAGE_PIXELS, "pixels")
        if not legacy and (image.mode[0] in "IF" or _is_signed_tiff(image)):
            image = _in_8_bits(image)
        image.thumbnail((WORKING_SIDE, WORKING_SIDE))
        return _in_rgb(ImageOps.exif_transpose(image))


def image_content(source: Any, row: int, legacy: bool = False) -> bytes:
    """Bytes that differ whenever the image does."""
    with _naming_errors(source, row):
        if isinstance(source, str | bytes):
            return source if isinstance(source, bytes) else _file(source).read_bytes()
    image = open_image(source, row, legacy)
    return repr(image.size).encode() + image.tobytes()


def holds_image(path: Path) -> bool:
    """Whether the file begins as an image that we read, whatever its name."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS):
            return True
    except _ERRORS:
        return False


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


def _is_signed_tiff(image: Image.Image) -> bool:
    return getattr(image, "tag_v2", {}).get(ExifTags.Base.SampleFormat) == _SIGNED


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Wide, signed or float greys, which Pillow would clip to 0 to 255. NaN is black."""
    stored = np.asarray(ImageOps.exif_transpose(image))
    # Pillow takes signed bytes for unsigned ones.
    greys = (stored.view(np.int8) if image.mode == "L" else stored).astype(np.float64)
    black, white = _black_and_white(greys, floats=image.mode == "F")
    greys -= black
    greys *= 255 / (white - black)
    return Image.fromarray(np.nan_to_num(greys.clip(0, 255), copy=False).round().astype(np.uint8))


def _black_and_white(greys: np.ndarray, floats: bool) -> tuple[float, float]:
    """A usual range where the picture fits one, so that a dark picture stays dark. Otherwise its own."""
    finite = greys[np.isfinite(greys)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    if low >= 0 and not floats:
        return 0, max(255, high)
    for white in 1, 255:
        # In under a sixteenth of the range, little would be left to see.
        if low >= 0 and white / 16 < high <= white:
            return 0, white
    return low, high if high > low else low + max(1, abs(low))


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Only for legacy encoders, which scale after shrinking.
        greys = np.asarray(image)
        image = Image.fromarray((greys * (255 / max(255, greys.max()))).astype(np.uint8))
    if image.has_transparency_data:  # As on a page: what lies under clear pixels is often black.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


@contextmanager
def _naming_errors(source: Any, row: int) -> Iterator[None]:
    try:
        yield
    except _ERRORS as error:
        name = source if isinstance(source, str) else f"in row {row + 1} (counting from 1)"
        unknown = isinstance(error, Image.UnidentifiedImageError)
        reason = "it is not a known kind of image" if unknown else " ".join(str(error).split())
        raise InputError(
            f"Cannot read the image {name}: {reason.rstrip('.')}. "
            "Replace or remove it; or, if the column holds no images, give it the type ignore."
        ) from error
