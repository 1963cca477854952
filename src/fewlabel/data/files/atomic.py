"""Writing a file so that it is either whole or untouched."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fewlabel.data.files.access import allowed_mode
from fewlabel.errors import InputError


@contextmanager
def replacing(path: Path, make_way: Callable[[Path, Path], None] | None = None) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is completely on the disk.

    `make_way` is called with the new file's path and `path` just before that.
    """
    path = path.resolve()
    draft = path.with_name(f".fewlabel-{secrets.token_hex(6)}.part")
    try:
        mode = _mode_for(draft, path)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                draft.chmod(mode)  # The umask does not bind a file that was there.
            yield file
            file.flush()
            os.fsync(file.fileno())
        if make_way:
            make_way(draft, path)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. It was left as it was.") from error
    finally:
        with suppress(OSError):  # A read-only disk refuses this even where there is no draft.
            draft.unlink()


def _mode_for(draft: Path, path: Path) -> int:
    """An empty file shows the mode and group that a new one gets. Anyone may have opened it, so it goes."""
    draft.touch(exist_ok=False)
    usual = draft.stat()
    draft.unlink()
    return allowed_mode(path, usual.st_mode, usual.st_gid)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any long work, outputs that cannot be written or that would destroy another file."""
    taken = list(inputs)
    for path in outputs:
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: the folder {folder} does not exist.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a file. Give a file name.")
        if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
            raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
        if any(_same_file(path, other) for other in taken):
            raise InputError(
                f"Cannot write {path}: this command already uses that file. Choose another name."
            )
        taken.append(path)


def _same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()
