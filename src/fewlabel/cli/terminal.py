"""Printing. Results go to standard output; progress and warnings to standard error."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import Any, TextIO

import click

_SPELLING = re.compile(
    r"[\u200c\u200d\u180e\U00013430-\U0001343f"  # Joiners and separators of scripts and emoji.
    r"\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\U000110bd\U000110cd]"  # Signs that span digits.
    r"|\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f"  # A region's flag, such as Scotland's.
)


def encoding_of(stream: TextIO) -> str:
    return getattr(stream, "encoding", None) or "utf-8"


def escaped(text: str, stream: TextIO) -> str:
    """Controls, such as direction overrides, and what the stream cannot encode are spelled as in Python."""
    kept = {place for found in _SPELLING.finditer(text) for place in range(*found.span())}
    unseen = ("Cc", "Cf", "Zl", "Zp")
    text = "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in unseen and place not in kept else c
        for place, c in enumerate(text)
    )
    return text.encode(encoding_of(stream), "backslashreplace").decode(encoding_of(stream))


def one_line(text: str, err: bool = False) -> str:
    """Users' cells appear in messages, and must not move the cursor, or recolour or reorder the text."""
    text = text.replace("$\u2060", "$")  # The mark on a column name that looks like a pattern is ours.
    return escaped(re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).rstrip(), sys.stderr if err else sys.stdout)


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
    click.echo(f"Warning: {one_line(str(message), err=True)}", err=True)
