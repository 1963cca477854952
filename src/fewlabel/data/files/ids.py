"""Row ids, which tie edge lists and label files to a table."""

import numpy as np
import polars as pl

from fewlabel.data.columns.names import match_columns
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError


def id_keys(cells: pl.Series) -> pl.Series:
    """Ids as text, so that 7, " 7" and 7.0 match across formats. 007 stays apart."""
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError(f"Column {cells.name!r} cannot hold ids: they must be text or numbers.")
    return cells.cast(pl.String).str.strip_chars().str.normalize().str.replace(r"^(-?\d+)\.0$", "${1}")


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
    """The row of each key, or -1."""
    rows = pl.int_range(len(ids), eager=True)
    return keys.replace_strict(ids, rows, default=-1, return_dtype=pl.Int64).fill_null(-1).to_numpy()


def drop_unknown(table: Table, known: np.ndarray, unknown: pl.Series, ids: pl.Series, what: str) -> Table:
    """A few unknown ids are leftovers; most of them mean the wrong file or column."""
    count = int((~known).sum())
    if 2 * count > len(known):
        raise InputError(
            f"{count:,} of the {len(known):,} {what} in {table.path.name} name ids that the table lacks, "
            f"such as {_examples(unknown)}. The table's ids look like {_examples(ids)}. "
            "Check --id and the file."
        )
    note = f"dropped {count:,} of {len(known):,} {what} for unknown ids, such as {_examples(unknown)}."
    return table.keep(known, note) if count else table


def _examples(ids: pl.Series) -> str:
    return ", ".join(f"{own or ''!r:.40}" for own in ids.head(100).unique(maintain_order=True).head(3))
