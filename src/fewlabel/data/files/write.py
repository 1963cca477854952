"""Writing a table in the format of its extension."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from fewlabel.data.columns.column_names import named_as_given
from fewlabel.data.files import formulas
from fewlabel.data.files.atomic import check_outputs, replacing
from fewlabel.data.files.cell_values import as_text
from fewlabel.data.files.edits import EditGuard
from fewlabel.data.files.read import is_parquet
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Dialect, Table, unused_names
from fewlabel.data.files.unpack import plain_name
from fewlabel.errors import InputError

FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def choose_output(
    given: Path | None,
    sources: SourceFiles,
    word: str,
    also_read: Sequence[Path] = (),
    also_written: Sequence[Path] = (),
) -> Path:
    """The output path, checked before any long work. `word` goes into the default name."""
    output = given or default_output(sources.paths[0], word)
    check_outputs([output, *also_written], [*sources.paths, *also_read])
    check_format(output)
    return output


def default_output(source: Path, word: str) -> Path:
    """Beside the source and in its format where we write that: papers.csv gives papers.labelled.csv."""
    source = source.resolve() if source.is_dir() else source
    name = plain_name(source)
    suffix = name.suffix.lower() if name.suffix.lower() in FORMATS else ".csv"
    suffix = ".parquet" if source.is_dir() and is_parquet(source) else suffix
    return source.with_name(f"{name.stem}.{word}{suffix}")


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot write {path.name}: its name must end in one of {', '.join(FORMATS)}.")


def check_fits(table: Table, path: Path, added_columns: int) -> None:
    """Refuse, before any long work, a table that the format cannot hold."""
    if path.suffix.lower() == ".xlsx":
        from fewlabel.data.files import excel_output

        excel_output.check_fits(flat(table.cells, keep_durations=True), added_columns)


def with_columns(cells: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """No existing column is overwritten: added ones take a suffix instead."""
    names = unused_names(added.columns, cells.columns)
    return cells.hstack([column.alias(name) for column, name in zip(added, names, strict=True)])


def write_with_columns(
    table: Table, added: pl.DataFrame, path: Path, guard: EditGuard | None = None
) -> tuple[list[str], int]:
    """The table's copy with more columns. Returns their names, and what `write_table` does."""
    added = pl.DataFrame(dict(zip(unused_names(added.columns, table.columns), added, strict=True)))
    if (stored := table.stored) is None or path.suffix.lower() != ".parquet":
        cells = table.cells if stored is None else stored.collect()
        return added.columns, write_table(
            cells.hstack(added), path, table.dialect, table.original_values(), guard
        )
    with _writing(path, guard) as file:
        pl.concat(
            stored.scan(piece).with_columns(*added[piece.rows]) for piece in stored.pieces
        ).sink_parquet(file)
    return added.columns, 0


def write_table(
    cells: pl.DataFrame,
    path: Path,
    dialect: Dialect,
    originals: Mapping[str, Sequence[Any]] | None = None,
    guard: EditGuard | None = None,
) -> int:
    """Returns the number of cells that got an apostrophe to keep a spreadsheet from running them.

    `originals` are a workbook's values for some columns, for the formats whose columns may mix types.
    """
    check_format(path)
    suffix, protected, originals = path.suffix.lower(), 0, originals or {}
    with _writing(path, guard) as file:
        if suffix == ".parquet":
            named_as_given(cells).write_parquet(file)
        elif suffix == ".jsonl":
            cells = pl.DataFrame(
                [_as_text(c.name, c.to_list()) if "Binary" in str(c.dtype) else c for c in cells]
            )
            named_as_given(cells).write_ndjson(file)
        elif suffix == ".xlsx":
            from fewlabel.data.files import excel_output

            cells = flat(cells, keep_durations=True)
            excel_output.check_fits(cells, 0)
            excel_output.write_sheet(cells, originals, file)
        else:
            cells = pl.DataFrame(
                [_as_text(c.name, originals[c.name]) if c.name in originals else c for c in cells]
            )
            cells, protected = formulas.protect(flat(cells))
            separator = "\t" if suffix == ".tsv" else dialect.separator.replace("\t", ",")
            named_as_given(cells).write_csv(
                file,
                separator=separator,
                include_bom=dialect.byte_order_mark,
                decimal_comma=dialect.decimal_comma,
            )
    return protected


@contextmanager
def _writing(path: Path, guard: EditGuard | None) -> Iterator[BinaryIO]:
    with replacing(path, guard.make_way if guard else None) as file:
        try:
            yield file
        except (OSError, pl.exceptions.PolarsError) as error:
            # Polars has the system's error only in its text, and calls the Parquet file malformed.
            if found := re.search(r"([^:]+) \(os error \d+\)", str(error)):
                raise OSError(found[1].strip()) from error
            raise


def flat(cells: pl.DataFrame, keep_durations: bool = False) -> pl.DataFrame:
    """Spreadsheets hold no lists or bytes, so those become JSON and Base64."""
    awkward = (pl.Binary, pl.Categorical, pl.Enum, *([] if keep_durations else [pl.Duration]))
    return pl.DataFrame(
        [_as_text(c.name, c.to_list()) if c.dtype.is_nested() or c.dtype in awkward else c for c in cells]
    )


def _as_text(name: str, values: Sequence[Any]) -> pl.Series:
    def text(value: Any) -> str:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=text)
        return base64.b64encode(value).decode() if isinstance(value, bytes) else as_text(value)

    return pl.Series(name, [None if value is None else text(value) for value in values], pl.String)
