"""Resuming after a kill. A job repeats exactly, so it runs again and skips the steps that it kept."""

import re
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from fewlabel.context_variables import setting
from fewlabel.data import archive
from fewlabel.errors import InputError
from fewlabel.runtime.progress import announce
from fewlabel.runtime.reuse import fingerprint


@dataclass
class _Keeper:
    folder: Path
    seconds: float
    started: float = field(default_factory=time.monotonic)
    jobs: list[Path] = field(default_factory=list)


@dataclass
class _Job:
    keeper: _Keeper
    folder: Path


_keeper: ContextVar[_Keeper | None] = ContextVar("keeper", default=None)
_job: ContextVar[_Job | None] = ContextVar("job", default=None)


@contextmanager
def checkpoints(folder: str | PathLike[str], seconds: float = 10) -> Iterator[None]:
    """Fits and evaluations in this block keep their work in `folder`, about every `seconds`.

    After a kill, the same block with the same data and seed continues. Once it ends, its files are deleted.
    """
    keeper = _Keeper(Path(folder), seconds)
    with setting(_keeper, keeper):
        yield
    for own in keeper.jobs:
        shutil.rmtree(own, ignore_errors=True)


@contextmanager
def job(data: object, *options: object) -> Iterator[None]:
    """The steps in this block must depend only on the content of `data` and the `repr` of `options`."""
    if (keeper := _keeper.get()) is None:
        yield
        return
    # A function's address differs from run to run.
    described = re.sub(r" at 0x\w+", "", repr(options))
    keeper.jobs.append(keeper.folder / fingerprint((described, data)))
    with suppress(OSError):  # A folder that we may not enter gets its warning at the first save.
        if keeper.jobs[-1].exists():
            announce("Continuing from a checkpoint.")
    with setting(_job, _Job(keeper, keeper.jobs[-1])):
        yield


@contextmanager
def one_step() -> Iterator[None]:
    """Steps within a step keep nothing, since their names hold only within it."""
    with setting(_job, None), setting(_keeper, None):
        yield


class Slot:
    """The place for a step's state, named by what it `holds`. None, or no job, keeps nothing."""

    def __init__(self, holds: object) -> None:
        self.job, self.saved_at = None if holds is None else _job.get(), time.monotonic()
        if self.job is not None:
            self.path = self.job.folder / fingerprint(holds)

    def part(self, number: int) -> Slot:
        return Slot(None if self.job is None else (self.path.name, number))

    @property
    def kept(self) -> bool:
        """Whether the job has run long enough for a finished step to be worth saving."""
        return self.job is not None and time.monotonic() - self.job.keeper.started >= self.job.keeper.seconds

    @property
    def due(self) -> bool:
        """Whether a step that is still running should save its state."""
        return self.job is not None and time.monotonic() - self.saved_at >= self.job.keeper.seconds

    def load(self) -> Any:
        try:
            return None if self.job is None else archive.load(self.path).get("state")
        except OSError, InputError:  # Missing, barred or damaged, so the step runs again.
            return None

    def save(self, state: object) -> None:
        assert self.job is not None
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            archive.save(self.path, {"state": state})
        except (OSError, InputError) as error:  # The fit itself can still succeed.
            cause = getattr(error.__cause__ or error, "strerror", None) or error
            warnings.warn(
                f"No more checkpoints are kept in {self.job.keeper.folder}: {cause}. The run goes on.",
                stacklevel=2,
            )
            self.job.keeper.seconds = float("inf")
        self.saved_at = time.monotonic()
