"""Printing. Results go to standard output; progress and warnings to standard error."""

import re
from collections.abc import Sequence
from typing import Any

import click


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
