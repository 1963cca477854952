"""A text file's content in UTF-8, which is what the parsers take."""

import codecs
from pathlib import Path

import polars as pl

from fewlabel.data.files.unpack import read_bytes
from fewlabel.errors import InputError

# Any bytes pass for Windows-1252, but no Western word looks like these: Ïðèâåò, cafÃ©, by³a.
_GARBLED = r"[À-ÿ][^\x00-\x7f]{3}|Ã[^\x00-\x7fÀ-ÿ]|â€|[a-z][³¹¿£Ÿ][a-z]|[a-z][ŸŽŠ]|\x00"
_GARBLED += r"|[\u201aƒ†‡\u02c6‰][^\x00-\x7f]|[a-z][ƒ\u02c6‰]|\b[À-ÖØ-Ýß-öø-ýÿ]{2,}\b"


def read_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The text without a byte-order mark, and the encoding that it had: "utf-8" only for plain UTF-8."""
    data = read_bytes(path)
    if encoding:
        return data.decode(encoding).removeprefix("\ufeff").encode(), f"given {encoding}"
    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        raise InputError(f"{path.name} is empty.")
    wide = b"\0" in data[:4]
    if data.isascii() and not wide:  # Nothing to decode, which spares a large file's copy.
        return data, "utf-8"
    from bs4 import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=["utf-16le"] if wide else ["utf-8", "cp1252"])
    found, text = read.original_encoding, read.unicode_markup or ""
    if found == "utf-8":
        return read.markup, "utf-8" if len(read.markup) == len(data) else "utf-8-sig"
    if found not in ("utf-16le", "utf-16be", "cp1252") or (
        found == "cp1252" and pl.Series([text]).str.contains(_GARBLED)[0]
    ):
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding."
        )
    return text.encode(), found
