"""Finding columns by name, whatever their padding and case."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

import polars as pl

from fewlabel.errors import InputError

_JOINER = "\u2060"


def safe_name(name: str) -> str:
    """Polars takes the name ^...$ for a pattern, even in a Series' own methods, so it gets an unseen end."""
    return name + _JOINER if name.startswith("^") and name.endswith("$") else name


def given_name(name: str) -> str:
    return name.removesuffix(_JOINER) if name.startswith("^") else name


def named_safely(frame: pl.DataFrame) -> pl.DataFrame:
    return _renamed(frame, safe_name)


def named_as_given(frame: pl.DataFrame) -> pl.DataFrame:
    return _renamed(frame, given_name)


def _renamed(frame: pl.DataFrame, rename: Callable[[str], str]) -> pl.DataFrame:
    frame = frame.clone()
    frame.columns = [rename(name) for name in frame.columns]
    return frame


def match_columns(wanted: Sequence[str], columns: Sequence[str]) -> list[str | None]:
    """The column that each name means: the same name, or else the only one that looks the same."""
    exact, alike = set(columns), defaultdict(list)
    for column in columns:
        alike[name_key(column)].append(column)
    only = {key: found[0] for key, found in alike.items() if len(found) == 1}
    return [name if name in exact else only.get(name_key(name)) for name in wanted]


def find_columns(wanted: Sequence[str], columns: Sequence[str], where: str) -> list[str]:
    found = match_columns(wanted, columns)
    if None in found:
        name = wanted[found.index(None)]
        close = difflib.get_close_matches(name, [column for column in columns if column not in found], n=1)
        shown = ", ".join(f"{column!r:.40}" for column in columns[:8]) + (", ..." if len(columns) > 8 else "")
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {shown}."
        if columns and all(re.fullmatch(r"column \d+", column) for column in columns):
            hint = f"It was read without a header, so its columns are {shown}."
        raise InputError(f"There is no column {name!r} in {where}. {hint}")
    return [column for column in found if column is not None]


def name_words(name: str) -> list[str]:
    """userId, user_id and USER ID are each user and id."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def name_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", given_name(name)).casefold())
