"""Resuming after a kill. A job repeats exactly, so it runs again and skips the steps that it kept."""

import re
import shutil
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from fewlabel import storage
from fewlabel.context import setting
from fewlabel.errors import InputError
from fewlabel.progress import announce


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
    steps: int = 0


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
    described = re.sub(r" at 0x\w+", "", repr((version("fewlabel"), options)))
    keeper.jobs.append(keeper.folder / storage.fingerprint((described, data)))
    with suppress(OSError):  # A folder that we may not enter gets its warning at the first save.
        if keeper.jobs[-1].exists():
            announce("Continuing from a checkpoint.")
    with setting(_job, _Job(keeper, keeper.jobs[-1])):
        yield


@contextmanager
def one_step() -> Iterator[None]:
    """Steps within a step keep nothing: a resumed job skips them, and would then count differently."""
    with setting(_job, None), setting(_keeper, None):
        yield


class Slot:
    """The place for the next step's state. Outside a job it keeps nothing."""

    def __init__(self) -> None:
        self.job, self.saved_at = _job.get(), time.monotonic()
        if self.job is not None:
            self.job.steps += 1
            self.path = self.job.folder / str(self.job.steps)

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
            return None if self.job is None else storage.load(self.path)["state"]
        except (OSError, InputError):  # Missing, barred or damaged, so the step runs again.
            return None

    def save(self, state: object) -> None:
        assert self.job is not None
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            storage.save(self.path, {"state": state})
        except (OSError, InputError) as error:  # The fit itself can still succeed.
            cause = getattr(error.__cause__ or error, "strerror", None) or error
            warnings.warn(
                f"No more checkpoints are kept in {self.job.keeper.folder}: {cause}. The run goes on.",
                stacklevel=2,
            )
            self.job.keeper.seconds = float("inf")
        self.saved_at = time.monotonic()
