"""Printing and progress. Results go to standard output; progress and warnings to standard error."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from fewlabel.progress import tracked_by


def one_line(text: str) -> str:
    """Users' cells appear in messages, and must not move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).rstrip()


def say(lines: Sequence[str]) -> None:
    for line in lines:
        click.echo(one_line(line))


def show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: Any = None,
    line: Any = None,
) -> None:
    click.echo(f"Warning: {one_line(str(message))}", err=True)


@contextmanager
def progress_bars(activity: str) -> Iterator[None]:
    """A spinner, and below it a bar for each long loop. Nothing where no one is watching."""
    if not sys.stderr.isatty():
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
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bars.add_task(activity, total=None)

        def tracker(items: Sequence[Any], description: str) -> Iterator[Any]:
            task = bars.add_task(description, total=len(items))
            try:
                for item in items:
                    yield item
                    bars.advance(task)
            finally:
                bars.remove_task(task)

        with tracked_by(tracker):
            yield
