"""Work that needs no labels, kept on disk for the next command on the same rows."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from fewlabel.context_variables import setting
from fewlabel.data import archive
from fewlabel.data.cache import cache_folder, cache_path
from fewlabel.errors import InputError

FOLDER, MOST_BYTES = "views", 1_000_000_000

_reusing = ContextVar("reusing", default=False)


@contextmanager
def reusing() -> Iterator[None]:
    with setting(_reusing, True):
        yield


def reused[Result](name: Callable[[], object], compute: Callable[[], Result], tags: archive.Tags) -> Result:
    """The result of `compute`, which must depend on nothing but `name()`. The cache only saves time, so a
    run goes on without it."""
    if not _reusing.get():
        return compute()
    path = cache_path() / FOLDER / fingerprint(name())
    with suppress(OSError, InputError):
        os.utime(path)
        return archive.load(path, tags).get("result")
    result = compute()
    with suppress(OSError, InputError):
        (cache_folder() / FOLDER).mkdir(mode=0o700, exist_ok=True)
        archive.save(path, {"result": result}, tags)
        path.chmod(0o600)
        _evict(path.parent)
    return result


def fingerprint(value: object) -> str:
    """Differs whenever the content of `value` does, or the version of fewlabel."""
    nodes, arrays = archive.flattened((_version(), value), lambda kind: kind.__name__)
    digest = hashlib.sha256(json.dumps(nodes).encode())
    for array in arrays.values():
        digest.update(array.dtype.str.encode())
        digest.update(array.data)
    return digest.hexdigest()[:32]


@cache
def _version() -> str:
    from importlib.metadata import version

    return version("fewlabel")


def _evict(folder: Path) -> None:
    """The least recently used files go first."""
    total, facts = 0, {path: path.stat() for path in folder.iterdir()}
    for path in sorted(facts, key=lambda own: -facts[own].st_mtime):
        if (total := total + facts[path].st_size) > MOST_BYTES:
            path.unlink()
