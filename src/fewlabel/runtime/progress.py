"""Progress of long loops. The library is silent outside `show_progress`."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any

from fewlabel.context_variables import setting

Tracker = Callable[[Sequence[Any], str], Iterable[Any]]

SECONDS_BEFORE_A_BAR, SECONDS_BETWEEN_LINES = 0.3, 30.0

_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track[Item](items: Sequence[Item], description: str) -> Iterable[Item]:
    tracker = _tracker.get()
    return items if tracker is None else tracker(items, description)


def announce(news: str) -> None:
    if _tracker.get() is not None:
        print(news, file=sys.stderr)


@contextmanager
def show_progress(activity: str = "Working") -> Iterator[None]:
    """A bar with the time left for each long loop. A log gets a line every half minute instead."""
    if not sys.stderr.isatty() and "ipykernel" not in sys.modules:
        with setting(_tracker, _lines):
            yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeRemainingColumn

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeRemainingColumn(),
    )
    # The estimate rests on the whole loop so far, since one turn may take minutes.
    bars = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=1e9,
    )
    with bars, setting(_tracker, partial(_bar, bars)):
        bars.add_task(activity, total=None)
        yield


def _bar[Item](bars: Any, items: Sequence[Item], description: str) -> Iterator[Item]:
    start, task = time.monotonic(), None
    try:
        for done, item in enumerate(items):
            if task is not None:
                bars.advance(task)
            elif time.monotonic() - start > SECONDS_BEFORE_A_BAR:
                task = bars.add_task(description, total=len(items), completed=done)
            yield item
    finally:
        if task is not None:
            bars.remove_task(task)


def _lines[Item](items: Sequence[Item], description: str) -> Iterator[Item]:
    start = said = time.monotonic()
    for done, item in enumerate(items):
        if done and (now := time.monotonic()) - said >= SECONDS_BETWEEN_LINES:
            left, said = timedelta(seconds=round((now - start) * (len(items) - done) / done)), now
            print(f"{description}: {done:,} of {len(items):,}, about {left} left", file=sys.stderr)
        yield item
