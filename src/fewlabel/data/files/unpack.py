"""The bytes of a file that may be compressed."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fewlabel.data.limits import MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO
from fewlabel.errors import InputError


def _open_zipped(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(
                f"{path.name} holds {len(names)} files. Unpack it, and give the table or folder."
            )
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zipped,
}


def plain_name(path: Path) -> Path:
    """The file's name without the suffix of its compression."""
    return Path(path.stem if path.suffix.lower() in _OPENERS else path.name)


def read_bytes(path: Path) -> bytes:
    opener = _OPENERS.get(path.suffix.lower())
    if opener is None:
        return path.read_bytes()
    # Measuring first takes a second pass, but no memory.
    with opener(path) as file:
        size = 0
        while chunk := file.read(1 << 22):
            size += len(chunk)
            _check_size(path, size)
    with opener(path) as file:
        return file.read()


def check_archive(path: Path) -> None:
    """Workbooks and .npz files are zip archives, which state their unpacked size."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))


def _check_size(path: Path, size: int) -> None:
    if size > (limit := max(MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO * path.stat().st_size)):
        raise InputError(
            f"{path.name} unpacks to more than the limit of {limit / 1e6:,.0f} MB. Give it uncompressed."
        )
