"""Phrases that messages share."""

from collections.abc import Sequence


def some_of(items: Sequence[str], shown: int = 5) -> str:
    """As in "a, b and 3 more"."""
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(f"{item:.100}" for item in items[:shown]) + more
