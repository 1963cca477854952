"""Telling an earlier output that is as we wrote it from one that a person may have edited."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from fewlabel.data.cache import cache_folder, cache_path


@dataclass
class EditGuard:
    """Guards one output. Without `keep`, as for a name that the user chose, it only records the new one."""

    keep: bool = True
    moved_to: Path | None = None

    def make_way(self, draft: Path, path: Path) -> None:
        """Called when `draft` is about to replace `path`, so edits made during a long run count too."""
        record = cache_path() / "outputs" / hashlib.sha256(os.fsencode(path)).hexdigest()
        ours = [_digest(draft)]
        with suppress(OSError):  # With no record we cannot tell, and keep the file.
            ours.append(record.read_bytes())
        if self.keep and path.exists() and _digest(path) not in ours:
            names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
            self.moved_to = path.rename(next(name for name in names if not os.path.lexists(name)))
        with suppress(OSError):
            (cache_folder() / "outputs").mkdir(mode=0o700, exist_ok=True)
            record.write_bytes(ours[0])


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
