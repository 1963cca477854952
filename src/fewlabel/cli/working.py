"""What surrounds every command's work: progress, checkpoints, cached views and, if asked for, a cluster."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fewlabel.runtime.progress import show_progress

KEPT_SECONDS = 7 * 24 * 3600


@contextmanager
def working(activity: str, ray: str | None) -> Iterator[None]:
    with show_progress(activity), ExitStack() as stack:
        from fewlabel.runtime.checkpoints import checkpoints
        from fewlabel.runtime.reuse import reusing

        stack.enter_context(checkpoints(_checkpoint_folder()))
        stack.enter_context(reusing())
        if ray:
            from fewlabel.runtime.cluster import on_ray

            stack.enter_context(on_ray(ray))
        yield


def _checkpoint_folder() -> Path:
    """Cleared of what runs that nobody came back to have left."""
    from fewlabel.data.cache import cache_path

    folder = cache_path() / "checkpoints"
    jobs: list[Path] = []
    with suppress(OSError):  # Most runs need no cache, so one that we may not enter does not stop them.
        jobs = list(folder.iterdir())
    for job in jobs:
        with suppress(OSError):  # Another run may be clearing it too.
            if time.time() - job.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(job)
    return folder
