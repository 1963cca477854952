"""Embeddings, cached on disk by model and content."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize

from fewlabel.data.cache import cache_folder
from fewlabel.errors import InputError
from fewlabel.progress import track

BATCH_ROWS = 64


def cached_embeddings(
    model: str,
    order: Sequence[int],
    content: Callable[[int], bytes],
    embed: Callable[[list[int]], np.ndarray],
) -> np.ndarray:
    """Unit embeddings of the rows in `order`. Each batch is stored at once, so a stopped run resumes."""
    prefix = model.encode() + b"\0"
    keys = {row: hashlib.sha256(prefix + content(row)).digest() for row in order}
    with _database() as database:
        query = "SELECT vector FROM embeddings WHERE key = ?"
        found = {
            key: hit[0] for key in set(keys.values()) if (hit := database.execute(query, [key]).fetchone())
        }
        missing = list({key: row for row, key in keys.items() if key not in found}.values())
        batches = [missing[start : start + BATCH_ROWS] for start in range(0, len(missing), BATCH_ROWS)]
        for rows in track(batches, "Embedding") if batches else ():
            vectors = normalize(embed(rows)).astype("<f4")
            new = {keys[row]: vector.tobytes() for row, vector in zip(rows, vectors, strict=True)}
            with database:
                database.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", new.items())
            found |= new
    joined = bytearray().join(found[keys[row]] for row in sorted(order))
    return np.frombuffer(joined, "<f4").reshape(len(order), -1)


def model_identity(model: str) -> str:
    """A hub model is known by its name; a folder also by its files, which the user may retrain."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    files = sorted(path for path in folder.resolve().rglob("*") if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


@contextmanager
def loading(model: str, kind: str) -> Iterator[None]:
    """Load a model quietly, and turn a failure into advice."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:  # The hub, the network and the model's own files each fail in their own way.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the {kind} model {model!r} ({reason:.200}). To work offline, "
            f"give a local folder or no model: --{kind}-model none, or {kind}_model=None in Python."
        ) from error


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = cache_folder() / "embeddings.sqlite"
    # Embeddings reveal much about the texts behind them, so only their owner may read them.
    path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)")
            yield database
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot use the embedding cache {path} ({error}). "
            "Delete it, or set FEWLABEL_CACHE to another folder."
        ) from error
