"""Web addresses, whose hosts and paths are made of words."""

from urllib.parse import unquote

import polars as pl

from fewlabel.data.columns.cells import without_missing

_URL = r"(?i)^(?:[a-z][a-z\d+]*://|www\.|/[\w~]|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/)\S*$"


def look_like_urls(text: pl.Series) -> bool:
    return text.str.contains(_URL).sum() >= 0.8 * len(text)


def url_words(cells: pl.Series) -> pl.Series:
    """Without the scheme, and without the numbers and hashes that only tell one page from another."""
    text = without_missing(cells)
    escaped = text.filter(text.str.contains("%", literal=True)).unique()
    text = text.replace(escaped, [unquote(url) for url in escaped]) if len(escaped) else text
    return (
        text.str.replace(r"(?i)^(?:[a-z][a-z\d+]*://)?(?:www\.)?", "")
        .str.replace_all(r"(?i)\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b[\da-f]{12,}\b", " ")
        .str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        .str.replace_all(r"[\W\d_]+", " ")
        .str.strip_chars()
    )
