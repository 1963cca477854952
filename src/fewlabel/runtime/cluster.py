"""Work on a Ray cluster. Ray is an optional extra, so nothing else imports it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from fewlabel.context_variables import setting
from fewlabel.errors import InputError
from fewlabel.runtime.tasks import workers


@contextmanager
def on_ray(address: str = "auto") -> Iterator[None]:
    """Runs this block's tasks on a running cluster. If the program has joined one already, that is used."""
    try:
        import ray

        from fewlabel.runtime.ray_workers import RayWorkers
    except ImportError as error:
        raise InputError('Ray is not installed. Run: pip install "ray[data,train]>=2.61"') from error
    joined = ray.is_initialized()
    if not joined:
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise InputError(
                f"Cannot join a Ray cluster at {address!r}. Start one with `ray start`. {error}"
            ) from error
    try:
        with setting(workers, RayWorkers()):
            yield
    finally:
        if not joined:
            ray.shutdown()
