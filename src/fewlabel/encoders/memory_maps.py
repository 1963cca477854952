"""Large arrays on disk. The system keeps in memory only as much of them as there is room for."""

import errno
import os
import shutil
import sys
import tempfile

import numpy as np

from fewlabel.data.cache import cache_folder, cache_path
from fewlabel.errors import InputError

LEAST_BYTES = 2**27


def allocate(shape: tuple[int, ...], on_disk: bool) -> np.ndarray:
    """Room for float32 features. The file has no name, so it goes when the array or the process does."""
    size = 4 * int(np.prod(shape))
    if not on_disk or size < LEAST_BYTES:
        return np.empty(shape, np.float32)
    try:
        if shutil.disk_usage(folder := cache_folder()).free < size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with tempfile.TemporaryFile(dir=folder) as file:
            if sys.platform == "linux":  # Unreserved room may run out later, which kills the process.
                os.posix_fallocate(file.fileno(), 0, size)
            return np.asarray(np.memmap(file, np.float32, "w+", shape=shape))
    except OSError as error:
        raise InputError(
            f"Cannot write {size / 1e9:.1f} GB of encoded rows in {cache_path()} ({error.strerror}). "
            "Set FEWLABEL_CACHE to a writable folder with that much room."
        ) from error


def is_mapped(array: object) -> bool:
    return isinstance(array, np.memmap) or (isinstance(array, np.ndarray) and is_mapped(array.base))
