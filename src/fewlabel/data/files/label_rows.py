"""Tying a label file's rows to the table's, by all that they share: ids, cells and a sheet's keys."""

from pathlib import PurePosixPath

import numpy as np
import polars as pl

from fewlabel.data.files import exports, sheets
from fewlabel.data.files.ids import (
    ask_for_id,
    counts_rows,
    examples,
    id_keys,
    own_id,
    positions,
    unique_ids,
    unknown_ids,
)
from fewlabel.data.files.joins import Join, join
from fewlabel.data.files.same_cells import file_names
from fewlabel.data.files.shared_columns import shared_columns
from fewlabel.data.files.table import Table
from fewlabel.errors import InputError


def table_rows(file: Table, labelled: np.ndarray, table: Table) -> tuple[np.ndarray, Table]:
    """The table's row for each of the file's, or -1; and the file, with notes on the match."""
    pairs, by_key = shared_columns(file, table), sheets.rows_by_key(file, table)
    # Row numbers change along with the ids, so they are no check on them. Without ids, they serve as ids.
    counters = {name: pairs.pop(name) for name, own in list(pairs.items()) if counts_rows(table.cells[own])}
    id_pair = (file.id, table.id) if file.id and table.id else next(iter(counters.items()), None)
    if by_key is None and not pairs:
        _require_ids(file, table, id_pair is not None)
    keys, ids = _ids(file, table, *id_pair) if id_pair else (None, None)
    by_id = np.full(len(file), -1) if keys is None or ids is None else positions(keys, ids)
    if by_key is not None:
        by_id = np.where(by_key >= 0, by_key, by_id)

    whole_rows = set(sheets.content(table)) <= {table.id, *pairs.values(), *counters.values()}
    found = join(
        by_id, [(file.cells[a], table.cells[b]) for a, b in pairs.items()], whole_rows, id_pair is not None
    )
    rows, clashes = found.rows, found.clashes
    if by_key is not None and not own_id(table):  # These keys were made from the cells, and so prove them.
        rows, clashes = np.where(by_key >= 0, by_key, rows), clashes & (by_key < 0)

    lost, count = labelled & (rows < 0), int(labelled.sum())
    if (lost & clashes).any() and (2 * lost.sum() > count or not found.settled):
        raise InputError(_contradiction(file, table, pairs, found, by_id, lost & clashes))
    if lost.any() and not pairs and keys is not None and ids is not None:
        if 2 * lost.sum() > count:
            raise InputError(unknown_ids(file, int(lost.sum()), count, "labels", keys.filter(lost), ids))
        shown = examples(keys.filter(lost))
        return rows, file.noting(
            f"dropped {lost.sum():,} of {count:,} labels for unknown ids, such as {shown}."
        )
    if 2 * lost.sum() > count:
        raise InputError(
            f"{file.place(int(lost.argmax()))} and most other labels match no row of {table.path.name}, or "
            "several. Use the table and --target that the file was made from, or tie them by a column of ids."
        )
    moved, edited = labelled & (rows >= 0) & (rows != by_id), labelled & clashes & (rows == by_id)
    if file.id and moved.any():
        file = file.noting(
            f"matched {moved.sum():,} labels by their cells, since their ids are not the table's."
        )
    if edited.any():
        name = list(pairs)[found.clashing_column]
        file = file.noting(
            f"matched {edited.sum():,} labels by id, although a cell such as {name!r} differs."
        )
    if lost.any():
        place = f"{file.unit} {file.lines[lost.argmax()]}"
        file = file.noting(
            f"dropped {lost.sum():,} of {count:,} labels that match no one row, as in {place}."
        )
    return rows, file


def _ids(file: Table, table: Table, theirs: str, ours: str) -> tuple[pl.Series, pl.Series]:
    keys, ids = id_keys(file.cells[theirs]), unique_ids(table, ours)
    if not table.is_image_folder:
        return keys, ids
    # A label file may know an image by its path, its name, or its name without the extension.
    stems = pl.Series([PurePosixPath(path).stem for path in ids])
    ends = keys.str.extract(r"([^/\\=]+[/\\][^/\\]+)$").str.replace(r"\\", "/")
    forms = [(keys, ids), (ends, ids), (file_names(keys), file_names(ids)), (keys, stems)]
    return max(
        (form for form in forms if form[1].is_unique().all()),
        key=lambda own: own[0].is_in(own[1].implode()).sum(),
    )


def _require_ids(file: Table, table: Table, has_ids: bool) -> None:
    if exports.is_export(file.columns) and not (table.is_image_folder and file.id != "id"):
        raise InputError(
            f"{file.path.name} shares no cells with {table.path.name}, and a labelling tool numbers its "
            "tasks itself. Use the table that was uploaded. If you know that the ids are its own, copy only "
            "the ids and labels to a new file."
        )
    if not has_ids:
        raise InputError(
            f"{file.path.name} has no column {table.id!r}, and shares no other with {table.path.name}."
            if table.id
            else ask_for_id(table)
        )


def _contradiction(
    file: Table, table: Table, pairs: dict[str, str], found: Join, by_id: np.ndarray, rows: np.ndarray
) -> str:
    theirs, ours = list(pairs.items())[found.clashing_column]
    places = np.flatnonzero(rows)[:100].tolist()
    cells = [(row, file.cells[theirs][row], table.cells[ours][int(by_id[row])]) for row in places]
    row, said, held = next((own for own in cells if str(own[1]) != str(own[2])), cells[0])
    return (
        f"{file.place(row)} has {str(said or '')!r:.40} in {theirs!r}, but the row with its id, "
        f"{table.place(by_id[row])}, has {str(held or '')!r:.40}. Use the table that the file was made from; "
        f"or, if you know that the ids are right, delete the column {theirs!r} from the file."
    )
