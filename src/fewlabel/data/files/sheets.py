"""Sheets of rows for a person to label, and the keys that tie their rows to the table again."""

import re
from collections import defaultdict
from hashlib import blake2b
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.files import exports
from fewlabel.data.files.ids import id_keys, own_id, positions
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Table, unused_names
from fewlabel.data.files.write import choose_output, default_output, flat, with_columns
from fewlabel.errors import InputError

OUTPUT_COLUMNS = ("predicted_label", "confidence", "label_source")
RUNNER_UP, LOOKS_LIKE, PROBABILITY = "runner_up", "looks_like", "probability_of_"
CHOSEN_BY, ROW_KEY = "chosen_by", "row_key"


def added_columns(names: list[str]) -> list[str]:
    """The columns that an earlier run wrote. They hold its answers, or hint at them.

    A table may have its own confidence or prediction, so it takes two of the names, or the rarest.
    """
    ours = "|".join((*OUTPUT_COLUMNS, RUNNER_UP, LOOKS_LIKE))
    by_suffix = defaultdict(list)
    for found in filter(None, (re.fullmatch(rf"({ours})(_\d+|)", name) for name in names)):
        by_suffix[found[2]].append(found[1])
    earlier = [
        name + suffix
        for suffix, own in by_suffix.items()
        if len(own) > 1 or "label_source" in own
        for name in own
    ]
    if any(name.startswith((RUNNER_UP, LOOKS_LIKE)) for name in earlier):
        earlier += [name for name in names if name.startswith(PROBABILITY)]
    return earlier + [name for name in match_columns([CHOSEN_BY, ROW_KEY], names) if name]


def content(table: Table) -> list[str]:
    """The columns that stay the same from one round of labelling to the next."""
    changing = {table.target, *added_columns(table.columns), *exports.bookkeeping(table.columns)}
    return [name for name in table.columns if name not in changing]


def require_keys(table: Table) -> None:
    if table.stored is not None and own_id(table) is None:
        raise InputError(
            f"With --ray, rows of {table.path.name} are known by an id. Name its column with --id."
        )


def choose_sheet(given: Path | None, sources: SourceFiles) -> Path:
    """Never a file that exists, since someone may have filled it in."""
    if given is None:
        paths = (default_output(sources.paths[0], f"round-{number}") for number in count(1))
        editable = (path if path.suffix in (".tsv", ".xlsx") else path.with_suffix(".csv") for path in paths)
        given = next(path for path in editable if not path.exists())
    if given.exists():
        raise InputError(f"{given} exists and may hold someone's labels. Choose another name, or delete it.")
    return choose_output(given, sources, "")


def target_name(table: Table, given: str | None) -> str:
    """What a sheet calls its column of labels."""
    return given or table.target or unused_names(["label"], content(table))[0]


def make_sheet(table: Table, target: str, rows: np.ndarray, random: np.ndarray) -> pl.DataFrame:
    """The id and the empty label come first, so that they are in sight however wide the table is."""
    ids = [name] if (name := own_id(table)) else []
    others = [name for name in content(table) if name not in ids]
    blank = pl.Series(target, [None] * len(rows), pl.String)
    chosen = table.cells[rows] if table.stored is None else table.stored.take(rows)
    cells = pl.DataFrame([*chosen[:, ids], blank, *chosen[:, others]])
    keys = row_keys(table.cells[:, ids or others]).gather(rows)
    return with_columns(
        cells, pl.DataFrame({CHOSEN_BY: np.where(random, "random", "suggested"), ROW_KEY: keys})
    )


def row_keys(cells: pl.DataFrame) -> pl.Series:
    """A hash of each row, whatever the order of rows and columns. No spreadsheet takes it for a number.

    Rows that are the same in every cell are numbered.
    """
    texts = [id_keys(column).fill_null("") for column in flat(cells[:, sorted(cells.columns)])]
    if len(texts) > 1:  # A spreadsheet saves 1.50 as 1.5.
        texts = [text.str.replace(r"^(-?\d+)(?:([.,]\d*[1-9])0*|[.,]0+)$", "${1}${2}") for text in texts]
    # With the names in the hash, the 7 of one id column cannot pass for the 7 of another.
    parts = [pl.lit(",".join(sorted(cells.columns))), *(text.alias("") for text in texts)]
    joined = pl.select(pl.concat_str(parts, separator="\x1f")).to_series()
    key = pl.col("key")
    hashes = pl.DataFrame({"key": [blake2b(row.encode(), digest_size=8).hexdigest() for row in joined]})
    return hashes.select(pl.format("row-{}-{}", key, key.cum_count().over(key))).to_series()


def rows_by_key(sheet: Table, table: Table) -> np.ndarray | None:
    """The table's row for each key, or -1. A key is made from the id, or else from the sheet's cells."""
    if (key := match_columns([ROW_KEY], sheet.columns)[0]) is None:
        return None
    held = [name for name in content(table) if name in table.cells]
    shared = [name for name in match_columns(content(sheet), held) if name]
    columns = [name] if (name := own_id(table)) else shared or held
    return positions(id_keys(sheet.cells[key]), row_keys(table.cells[:, columns]))


def were_suggested(table: Table) -> np.ndarray:
    name = match_columns([CHOSEN_BY], table.cells.columns)[0]
    if name is None:
        return np.zeros(len(table), bool)
    return id_keys(table.cells[name]).str.to_lowercase().eq_missing("suggested").to_numpy().copy()
