"""Large arrays on disk. The system keeps in memory only as much of them as there is room for."""

import shutil
import tempfile

import numpy as np

from fewlabel.data.cache import cache_folder
from fewlabel.errors import InputError

LEAST_BYTES = 2**27


def allocate(shape: tuple[int, ...], on_disk: bool) -> np.ndarray:
    """Room for float32 features. The file has no name, so it goes when the array or the process does."""
    size = 4 * int(np.prod(shape))
    if not on_disk or size < LEAST_BYTES:
        return np.empty(shape, np.float32)
    if shutil.disk_usage(folder := cache_folder()).free < size:
        raise InputError(
            f"The encoded rows need {size / 1e9:.1f} GB in {folder}. Set FEWLABEL_CACHE to a larger disk."
        )
    with tempfile.TemporaryFile(dir=folder) as file:
        return np.asarray(np.memmap(file, np.float32, "w+", shape=shape))


def is_mapped(array: object) -> bool:
    return isinstance(array, np.memmap) or (isinstance(array, np.ndarray) and is_mapped(array.base))
