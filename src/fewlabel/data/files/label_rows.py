"""Tying a label file's rows to the table's, by all that they share: ids, cells and a sheet's keys."""

from pathlib import PurePosixPath

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import sample_cells
from fewlabel.data.columns.images import look_like_images
from fewlabel.data.columns.names import match_columns
from fewlabel.data.files import exports, sheets
from fewlabel.data.files.ids import counts_rows, examples, id_keys, positions, unique_ids, unknown_ids
from fewlabel.data.files.joins import Join, join
from fewlabel.data.files.same_cells import file_names
from fewlabel.data.files.table import Table, is_blank
from fewlabel.errors import InputError

MOST_RENAMED = 5


def table_rows(file: Table, labelled: np.ndarray, table: Table) -> tuple[np.ndarray, Table]:
    """The table's row for each of the file's, or -1; and the file, with notes on the match."""
    pairs, by_id = _shared_columns(file, table), np.full(len(file), -1)
    if file.id and table.id:
        keys, ids = _ids(file, table)
        by_id = positions(keys, ids)
    _require_a_tie(file, table, pairs)
    whole_rows = set(sheets.content(table)) <= {table.id, *pairs.values()}
    found = join(
        by_id, [(file.cells[theirs], table.cells[ours]) for theirs, ours in pairs.items()], whole_rows
    )
    rows = found.rows
    if (by_id < 0).any() or found.clashes.any():
        by_key = sheets.rows_by_key(file, table)
        rows = np.where(by_key >= 0, by_key, rows)

    lost, count = labelled & (rows < 0), int(labelled.sum())
    contradicted = lost & found.clashes
    if contradicted.any() and (2 * lost.sum() > count or not found.columns_identify):
        raise InputError(_contradiction(file, table, pairs, found, by_id, contradicted))
    if lost.any() and not pairs and file.id:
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
    moved, edited = labelled & (rows >= 0) & (rows != by_id), labelled & found.clashes & (rows == by_id)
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


def _shared_columns(file: Table, table: Table) -> dict[str, str]:
    """For each of the file's columns that describes rows, the table's column with the same cells."""
    skipped = {file.id, *(match_columns([table.target], file.columns) if table.target else ())}
    theirs = [
        name for name in sheets.content(file) if name not in skipped and not is_blank(file.cells[name]).all()
    ]
    ours = [
        name for name in sheets.content(table) if name in table.cells and (name != table.id or not file.id)
    ]
    pairs = {a: b for a, b in zip(theirs, match_columns(theirs, ours), strict=True) if b}
    # Labelling tools call the text "text", whatever it was called in the table.
    others = [table.cells[name] for name in ours if name not in pairs.values()]
    texts = [name for name in theirs if name not in pairs and _is_text(file.cells[name])]
    for name in texts[:MOST_RENAMED]:
        if own := _column_holding(file.cells[name], others):
            pairs[name] = own
    # Row numbers change along with the ids, so they are no check on them.
    return {a: b for a, b in pairs.items() if not counts_rows(table.cells[b])} or ({} if file.id else pairs)


def _is_text(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return False
    sample = sample_cells(cells)
    varied = 2 * sample.n_unique() > len(sample) or 2 * sample.str.contains(r"\s.*\s").sum() > len(sample)
    return varied and 2 * sample.str.contains(r"\p{L}{2}").sum() > len(sample)


def _texts(table: Table) -> list[str]:
    return [
        own
        for own in sheets.content(table)
        if own != table.id and own in table.cells and _is_text(table.cells[own])
    ]


def _column_holding(cells: pl.Series, columns: list[pl.Series]) -> str | None:
    sample = sample_cells(cells)
    plain = file_names if look_like_images(file_names(sample)) else lambda own: own.str.strip_chars()
    for column in filter(_is_text, columns):
        if 2 * plain(sample).is_in(plain(column).implode()).sum() > len(sample):
            return column.name
    return None


def _ids(file: Table, table: Table) -> tuple[pl.Series, pl.Series]:
    assert file.id and table.id
    keys, ids = id_keys(file.cells[file.id]), unique_ids(table, table.id)
    if not table.is_image_folder:
        return keys, ids
    # A label file may know an image by its path, its name, or its name without the extension.
    stems = pl.Series([PurePosixPath(path).stem for path in ids])
    forms = [(keys, ids), (file_names(keys), file_names(ids)), (keys, stems)]
    return max(
        (form for form in forms if form[1].is_unique().all()),
        key=lambda own: own[0].is_in(own[1].implode()).sum(),
    )


def _require_a_tie(file: Table, table: Table, pairs: dict[str, str]) -> None:
    # A tool numbers its tasks itself, so its ids count only if there is no text to check them by.
    if (
        not pairs
        and exports.is_export(file.columns)
        and not table.is_image_folder
        and _texts(table)
        and _texts(file)
    ):
        raise InputError(
            f"No column of {table.path.name} holds the cells of {_texts(file)[0]!r} in {file.path.name}. "
            "If their ids do name the same rows, keep only the id and the label in that file."
        )
    if not pairs and not file.id and not match_columns([sheets.ROW_KEY], file.columns)[0]:
        raise InputError(
            f"{file.path.name} has no column {table.id!r}, and shares no other with {table.path.name}."
            if table.id
            else f"Say with --id which column of {table.path.name} holds the ids that other files use."
        )


def _contradiction(
    file: Table, table: Table, pairs: dict[str, str], found: Join, by_id: np.ndarray, rows: np.ndarray
) -> str:
    theirs, ours = list(pairs.items())[found.clashing_column]
    cells = [
        (int(row), file.cells[theirs][int(row)], table.cells[ours][int(by_id[row])])
        for row in np.flatnonzero(rows)[:100]
    ]
    row, said, held = next((own for own in cells if str(own[1]) != str(own[2])), cells[0])
    return (
        f"{file.place(row)} has {str(said or '')!r:.40} in {theirs!r}, but the row with its id, "
        f"{table.place(by_id[row])}, has {str(held or '')!r:.40}. Use the table that the file was "
        f"made from; or, if the ids are right, delete the column {theirs!r} from the file."
    )
