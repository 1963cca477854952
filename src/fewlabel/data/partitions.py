"""A Parquet table that stays on disk, and is read a piece at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from fewlabel.errors import InputError

PARQUET = (".parquet", ".pq")
PIECE_ROWS = 100_000


@dataclass(frozen=True)
class Piece:
    """`length` rows of `file` from its row `offset`. In the whole table they begin at `start`."""

    file: Path
    offset: int
    length: int
    start: int

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + self.length)


@dataclass(frozen=True)
class Partitions:
    """The rows of all files, in the order of their paths. A folder such as `year=2024` adds a column."""

    pieces: tuple[Piece, ...]
    schema: pl.Schema
    columns: tuple[str, ...]

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """`path` is a Parquet file or a folder of them."""
        if not (files := parquet_files(Path(path).resolve())):
            raise InputError(f"There is no Parquet file in {path}.")
        pieces: list[Piece] = []
        start, heads = 0, []
        for file in files:
            rows = _scan(file).select(pl.len()).collect().item()
            for offset in range(0, rows, PIECE_ROWS):
                pieces.append(Piece(file, offset, min(PIECE_ROWS, rows - offset), start + offset))
            heads.append(pl.DataFrame(schema=_scan(file).collect_schema()))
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
        parts = [pl.LazyFrame(schema=self.schema), _scan(piece.file).slice(piece.offset, piece.length)]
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


def _scan(file: Path) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=True)
