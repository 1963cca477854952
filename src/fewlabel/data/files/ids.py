"""Row ids, which tie edge lists and label files to a table."""

import numpy as np
import polars as pl

from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError


def id_keys(cells: pl.Series) -> pl.Series:
    """Ids as text, so that 7, " 7" and 7.0 match across formats."""
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(f"Column {cells.name!r} cannot hold ids: they must be text or numbers.")
    text = cells.cast(pl.String)
    if not text.str.contains(r"[^!-~]|\.0$").any():
        return text
    return text.str.strip_chars().str.normalize().str.replace(r"^(-?\d+)\.0$", "${1}")


def unique_ids(table: Table, column: str) -> pl.Series:
    ids = id_keys(table.cells[column])
    if (blank := is_blank(table.cells[column])).any():
        raise InputError(f"{table.place(blank.arg_true()[0])} has no id in column {column!r}. Give it one.")
    if (repeated := ~ids.is_first_distinct()).any():
        row = repeated.arg_true()[0]
        first = table.lines[(ids == ids[row]).arg_true()[0]]
        raise InputError(
            f"{table.place(row)} repeats the id {ids[row]!r:.40} of {table.unit} {first}. Ids must differ."
        )
    return ids


def own_id(table: Table) -> str | None:
    """The id column in use, or else a column called id that would serve as one."""
    name = match_columns(["id"], table.cells.columns)[0]
    if table.id or name is None:
        return table.id
    cells = table.cells[name]
    usable = not cells.dtype.is_nested() and cells.dtype != pl.Binary and not is_blank(cells).any()
    return name if usable and id_keys(cells).is_unique().all() else None


def positions(keys: pl.Series, ids: pl.Series) -> np.ndarray:
    """The row of each key, or -1. Spreadsheets drop leading zeros, so 7 finds 007 unless that is in doubt."""
    rows = _exact_positions(keys, ids)
    if (lost := rows < 0).any():
        keys, plain = keys.filter(lost), unpadded(ids)
        if not (unpadded(keys).equals(keys) and plain.equals(ids)) and plain.is_unique().all():
            rows = rows.copy()
            rows[lost] = _exact_positions(unpadded(keys), plain)
    return rows


def count_found(keys: pl.Series, ids: pl.Series) -> int:
    return int((positions(keys, ids) >= 0).sum())


def positional_ids(size: int) -> pl.Series:
    return pl.int_range(size, eager=True).cast(pl.String)


def _exact_positions(keys: pl.Series, ids: pl.Series) -> np.ndarray:
    rows = pl.int_range(len(ids), eager=True)
    return keys.replace_strict(ids, rows, default=-1, return_dtype=pl.Int64).fill_null(-1).to_numpy()


def unpadded(ids: pl.Series) -> pl.Series:
    return ids.str.replace(r"^0+(\d+)$", "${1}") if ids.str.starts_with("0").any() else ids


def counts_rows(cells: pl.Series) -> bool:
    if not (cells.dtype == pl.String or cells.dtype.is_integer()):
        return False
    head = cells.head(100).cast(pl.Int64, strict=False)
    return len(head) >= 8 and head[0] in (0, 1) and not head.has_nulls() and (head.diff() == 1).all()


def ask_for_id(table: Table) -> str:
    return f"Say with --id which column of {table.path.name} holds the ids that other files use."


def unknown_ids(file: Table, count: int, total: int, what: str, unknown: pl.Series, ids: pl.Series) -> str:
    """A few unknown ids are leftovers. This is the message for most, which mean the wrong file or column."""
    return (
        f"{count:,} of the {total:,} {what} in {file.path.name} name ids that the table lacks, "
        f"such as {examples(unknown)}. The table's ids look like {examples(ids)}. Check --id and the file."
    )


def examples(ids: pl.Series) -> str:
    return ", ".join(f"{own or ''!r:.40}" for own in ids.head(100).unique(maintain_order=True).head(3))
