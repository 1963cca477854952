"""The columns that a label file shares with its table, by name or by their cells."""

import polars as pl

from fewlabel.data.columns.cells import sample_cells
from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.columns.images import look_like_images
from fewlabel.data.files import sheets
from fewlabel.data.files.same_cells import file_names, plain_words
from fewlabel.data.files.table import Table, is_blank

# What labelling tools call a row's text, whatever it was called in the table.
TEXT_NAMES = ("text", "data")
MOST_RENAMED, COMPARED_CHARACTERS = 5, 16


def shared_columns(file: Table, table: Table) -> dict[str, str]:
    """For each of the file's columns that describes rows, the table's column with the same cells."""
    skipped = {file.id, *(match_columns([table.target], file.columns) if table.target else ())}
    theirs = [
        name for name in sheets.content(file) if name not in skipped and not is_blank(file.cells[name]).all()
    ]
    ours = [
        name for name in sheets.content(table) if name in table.cells and (name != table.id or not file.id)
    ]
    pairs = {a: b for a, b in zip(theirs, match_columns(theirs, ours), strict=True) if b}
    unpaired = [name for name in theirs if name not in pairs and _is_text(file.cells[name])][:MOST_RENAMED]
    texts = [
        table.cells[name]
        for name in ours
        if unpaired and name not in pairs.values() and _is_text(table.cells[name])
    ]
    for name in unpaired:
        own = _column_holding(file.cells[name], texts)
        # If nothing else is shared, a text that the table lacks must be seen to contradict the ids.
        if own := own or (texts[0].name if texts and not pairs and name in TEXT_NAMES else None):
            pairs[name] = own
    return pairs


def _is_text(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return False
    sample = sample_cells(cells)
    varied = 2 * sample.n_unique() > len(sample) or 2 * sample.str.contains(r"\s.*\s").sum() > len(sample)
    return varied and 2 * sample.str.contains(r"\p{L}{2}").sum() > len(sample)


def _column_holding(cells: pl.Series, columns: list[pl.Series]) -> str | None:
    sample = sample_cells(cells)
    images = look_like_images(file_names(sample))

    def starts(own: pl.Series) -> pl.Series:
        return file_names(own) if images else plain_words(own).str.head(COMPARED_CHARACTERS)

    held = (
        own.name for own in columns if 2 * starts(sample).is_in(starts(own).implode()).sum() > len(sample)
    )
    return next(held, None)
