"""Embeddings, cached on disk by model and content."""

import hashlib
import sqlite3
import warnings
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from fewlabel.data.cache import cache_folder, cache_path
from fewlabel.data.points import unit_rows
from fewlabel.errors import InputError
from fewlabel.runtime.progress import track

BATCH_ROWS = 64
DATABASE = "embeddings.sqlite"


def cached_embeddings(
    model: str,
    order: Sequence[int],
    content: Callable[[int], bytes],
    embed: Callable[[list[int]], np.ndarray],
) -> np.ndarray:
    """Unit embeddings of the rows in `order`. Each batch is stored at once, so a stopped run resumes."""
    prefix = model.encode() + b"\0"
    keys = {row: hashlib.sha256(prefix + content(row)).digest() for row in order}
    found, storing = _stored(set(keys.values())), True
    missing = list({key: row for row, key in keys.items() if key not in found}.values())
    batches = [missing[start : start + BATCH_ROWS] for start in range(0, len(missing), BATCH_ROWS)]
    for rows in track(batches, "Embedding") if batches else ():
        vectors = _storable(embed(rows))
        new = {keys[row]: vector.tobytes() for row, vector in zip(rows, vectors, strict=True)}
        storing = storing and _store(new)
        found |= new
    joined = bytearray().join(found[keys[row]] for row in sorted(order))
    return np.frombuffer(joined, "<f4").reshape(len(order), -1)


def model_identity(model: str) -> str:
    """A hub model is known by its name; a folder also by its files, which the user may retrain."""
    if not check_folder(model):
        return model
    files = sorted(path for path in Path(model).resolve().rglob("*") if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def check_folder(model: str) -> bool:
    """Whether the model is a local folder. A path that leads to none is an error."""
    found = Path(model).is_dir()
    if not found and (Path(model).is_absolute() or model.startswith((".", "~"))):
        raise InputError(f"Cannot load the model {model!r}: there is no such folder.")
    return found


def _storable(vectors: np.ndarray) -> np.ndarray:
    if not np.isfinite(vectors).all():
        raise InputError("The pretrained model gave an embedding that is not finite. Choose another model.")
    return unit_rows(vectors.astype(float)).astype("<f4")


def _stored(keys: set[bytes]) -> dict[bytes, bytes]:
    """A cache that is absent or unusable holds nothing. The first write then says what is wrong."""
    path, query = cache_path() / DATABASE, "SELECT vector FROM embeddings WHERE key = ?"
    try:
        path.stat()  # SQLite would create a missing file, and let others read it.
        with closing(sqlite3.connect(path, timeout=60)) as database:
            return {key: hit[0] for key in keys if (hit := database.execute(query, [key]).fetchone())}
    except OSError, sqlite3.Error:
        return {}


def _store(vectors: dict[bytes, bytes]) -> bool:
    """Whether they were stored. The cache only saves time, so a run goes on without it."""
    try:
        path = cache_folder() / DATABASE
        # Embeddings reveal much about the texts behind them, so only their owner may read them.
        path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)")
            database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", vectors.items())
    except (OSError, sqlite3.Error) as error:
        warnings.warn(
            f"Cannot keep embeddings in {cache_path() / DATABASE} ({getattr(error, 'strerror', error)}), so "
            "the next run will make them again. Set FEWLABEL_CACHE to another folder.",
            stacklevel=2,
        )
        return False
    return True
