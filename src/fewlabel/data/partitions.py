"""A Parquet table that stays on disk, and is read a piece at a time."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np
import polars as pl

from fewlabel.errors import InputError

PARQUET = (".parquet", ".pq")
PIECE_ROWS = 100_000
_NO_VALUE = ("", "__HIVE_DEFAULT_PARTITION__")


@dataclass(frozen=True)
class Piece:
    """`length` rows of `file` from its row `offset`. In the whole table they begin at `start`.

    `keys` are the columns that the file lacks and its folders give, with their values.
    """

    file: Path
    offset: int
    length: int
    start: int
    keys: Mapping[str, str | float | None]

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + self.length)


@dataclass(frozen=True)
class Partitions:
    """The rows of all files, in the order of their paths. A sub-folder such as `year=2024` adds a column."""

    pieces: tuple[Piece, ...]
    schema: pl.Schema
    columns: tuple[str, ...]

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """`path` is a Parquet file or a folder of them."""
        if not (files := parquet_files(root := Path(path).resolve())):
            raise InputError(f"There is no Parquet file in {path}.")
        pieces: list[Piece] = []
        start, heads = 0, []
        for file, given in zip(files, _folder_keys(files, root), strict=True):
            own = _scan(file, {}).collect_schema()
            keys = {name: value for name, value in given.items() if name not in own}
            rows = _scan(file, {}).select(pl.len()).collect().item()
            for offset in range(0, rows, PIECE_ROWS):
                pieces.append(Piece(file, offset, min(PIECE_ROWS, rows - offset), start + offset, keys))
            heads.append(pl.DataFrame(schema=_scan(file, keys).collect_schema()))
            start += rows
        # Files may differ in a column's type, as where one has only blanks in it.
        schema = pl.concat(heads, how="diagonal_relaxed").schema
        return cls(tuple(pieces), schema, tuple(schema))

    @property
    def shape(self) -> tuple[int, int]:
        return sum(piece.length for piece in self.pieces), len(self.columns)

    def select(self, columns: Sequence[str]) -> Self:
        return replace(self, columns=tuple(columns))

    def drop(self, *columns: str) -> Self:
        if unknown := set(columns) - set(self.columns):
            raise InputError(f"There is no column {unknown.pop()!r} to drop.")
        return self.select([name for name in self.columns if name not in columns])

    def scan(self, piece: Piece) -> pl.LazyFrame:
        rows = _scan(piece.file, piece.keys).slice(piece.offset, piece.length)
        parts = [pl.LazyFrame(schema=self.schema), rows]
        places = {name: place for place, name in enumerate(self.schema)}
        return pl.concat(parts, how="diagonal_relaxed").select(
            pl.nth([places[name] for name in self.columns])
        )

    def read(self, piece: Piece) -> pl.DataFrame:
        return self.scan(piece).collect()

    def collect(self) -> pl.DataFrame:
        """The chosen columns, in memory."""
        return pl.concat(map(self.read, self.pieces)) if self.pieces else pl.DataFrame()

    def take(self, rows: np.ndarray) -> pl.DataFrame:
        ordered = np.sort(rows)
        groups = np.split(ordered, ordered.searchsorted([piece.start for piece in self.pieces[1:]]))
        parts = [
            self.read(piece)[own - piece.start]
            for piece, own in zip(self.pieces, groups, strict=True)
            if len(own)
        ]
        return pl.concat(parts)[ordered.searchsorted(rows)]


def parquet_files(path: Path) -> list[Path]:
    """Names that begin with a dot or an underscore are writers' own notes and drafts."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in PARQUET and path.exists() else []
    found = (file for file in path.rglob("*") if file.suffix.lower() in PARQUET and file.is_file())
    return sorted(
        file for file in found if not any(_is_hidden(part) for part in file.relative_to(path).parts)
    )


def _is_hidden(name: str) -> bool:
    return name[0] in "._" and "=" not in name


def _folder_keys(files: list[Path], root: Path) -> list[dict[str, str | float | None]]:
    """For each file, the Hive-style `name=value` folders between `root` and it."""
    texts = []
    for file in files:
        folders = (folder.partition("=") for folder in file.relative_to(root).parent.parts)
        texts.append({unquote(name): unquote(value) for name, sign, value in folders if name and sign})
    names = {name for own in texts for name in own}
    values = {name: _typed({own[name] for own in texts if name in own} - {*_NO_VALUE}) for name in names}
    return [{name: values[name].get(text) for name, text in own.items()} for own in texts]


def _typed(texts: set[str]) -> Mapping[str, str | float]:
    """Numbers, if every one would be written back as its text: 7 and 2.5, but not 007 or 1.10."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
        return {text: int(text) for text in texts}
    if all(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", t) and str(float(t)) in (t, f"{t}.0") for t in texts):
        return {text: float(text) for text in texts}
    return {text: text for text in texts}


def _scan(file: Path, keys: Mapping[str, str | float | None]) -> pl.LazyFrame:
    # Polars' own partitioning reads every folder of the path, and lets them overwrite the file's columns.
    rows = pl.scan_parquet(file, glob=False, hive_partitioning=False)
    return rows.with_columns(
        pl.lit(value, pl.Int64 if isinstance(value, int) else None).alias(name)
        for name, value in keys.items()
    )
