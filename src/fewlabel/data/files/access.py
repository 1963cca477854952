"""Who may read what we write: nobody who may not read all that it was made from."""

import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from fewlabel.context_variables import setting

_READ, _ENTER = stat.S_IROTH, stat.S_IXOTH


@dataclass(frozen=True)
class _Barrier:
    """Lets only its owner through, and perhaps one `group`. A `folder` guards all that is below it."""

    group: int | None
    folder: Path | None = None


_barriers: ContextVar[frozenset[_Barrier]] = ContextVar("barriers", default=frozenset())


@contextmanager
def as_private_as(inputs: Iterable[Path]) -> Iterator[None]:
    """Files written in this block are no more readable than these files, and all in these folders."""
    paths = [own for path in inputs for own in (path, *path.rglob("*")) if own.exists()]
    barriers = {own for path in paths for own in _barrier(path, _READ)}
    parents = {path.resolve().parent for path in paths}
    folders = {folder for parent in parents for folder in (parent, *parent.parents)}
    barriers |= {own for folder in folders for own in _barrier(folder, _ENTER)}
    with setting(_barriers, _barriers.get() | barriers):
        yield


def allowed_mode(path: Path, usual_mode: int, group: int) -> int:
    """The mode for a new file of `group` at `path`. One that is there already lends its own."""
    mode, barriers = usual_mode, [own for own in _barriers.get() if own.folder not in path.parents]
    if path.exists():
        mode, barriers = path.stat().st_mode, barriers + _barrier(path, _READ)
    if barriers:
        mode &= ~stat.S_IRWXO
    if any(own.group != group for own in barriers):
        mode &= ~stat.S_IRWXG
    return mode & 0o777


def _barrier(path: Path, right: int) -> list[_Barrier]:
    status = path.stat()
    for_group, for_others = status.st_mode & (right << 3), status.st_mode & right
    if for_group and for_others:
        return []
    return [_Barrier(status.st_gid if for_group else None, path if right == _ENTER else None)]
