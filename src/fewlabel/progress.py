"""Progress of long loops. The library is silent until a caller installs a tracker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Tracker = Callable[[Sequence[Any], str], Iterable[Any]]

_tracker: ContextVar[Tracker] = ContextVar("tracker", default=lambda items, description: items)


def track(items: Sequence[Item], description: str) -> Iterable[Item]:
    return _tracker.get()(items, description)


@contextmanager
def tracked_by(tracker: Tracker) -> Iterator[None]:
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)
