"""From the files that a command names to the X, y and graph that the classifier takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.cells import sample_cells
from fewlabel.data.columns.column_names import find_columns, match_columns
from fewlabel.data.features import Matrix
from fewlabel.data.files import exports
from fewlabel.data.files.ids import id_keys, own_id, unique_ids
from fewlabel.data.files.image_paths import is_image_path, with_image_paths
from fewlabel.data.files.label_files import LabelFile, read_label_file
from fewlabel.data.files.read import is_parquet, open_stored, read_table
from fewlabel.data.files.sheets import CHOSEN_BY, added_columns, content, were_suggested
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Table
from fewlabel.data.files.targets import column_labels, holds_names
from fewlabel.data.links.fitted_ids import hashed_ids
from fewlabel.data.links.loading import network, table_links
from fewlabel.data.links.row_links import Links
from fewlabel.data.partitions import Partitions


@dataclass(frozen=True, eq=False)
class Inputs:
    """`y` has None for unlabelled rows. `table.id` and `table.target` name the columns that were used.

    `suggested` are the positions of the rows that a sheet picked for being hard, and `offered` of all rows
    on a sheet.
    """

    table: Table
    X: pl.DataFrame | Matrix | Partitions | None
    y: list[Any]
    links: Links | None
    notes: tuple[str, ...]
    suggested: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    offered: tuple[int, ...] = ()

    @property
    def graph(self) -> np.ndarray | None:
        return None if self.links is None else self.links.edges

    @property
    def outside_nodes(self) -> int:
        return 0 if self.links is None else len(self.links.outside)

    @property
    def ids(self) -> pl.Series | None:
        return None if self.table.id is None else id_keys(self.table.cells[self.table.id])

    @property
    def column_types(self) -> dict[str, str]:
        """Cells such as 1,234 fit either decimal sign, but the file's other habits tell which it uses."""
        if not (self.table.dialect.decimal_comma and isinstance(self.X, pl.DataFrame)):
            return {}
        heads = (sample_cells(cells) for cells in self.X.head(1000))
        doubtful = (own for own in heads if own.str.contains(r"^-?\d+(?:,\d{3})?$").all())
        return {own.name: "number-comma" for own in doubtful if own.str.contains(",").any()}

    def for_model(self) -> dict[str, Any]:
        """What `load_new_rows` needs to know of these rows."""
        kept, ids, links = {"id": self.table.id, "units": dict(self.table.units)}, self.ids, self.links
        if links is None or not len(links.edges):
            return kept
        ids = links.outside.clear() if ids is None else ids
        return kept | hashed_ids(ids, links.outside) | {"row_end": links.row_end}


def load_inputs(
    sources: SourceFiles, column_types: Mapping[str, str], new_target: bool = False, group: str | None = None
) -> Inputs:
    """The rows to fit on. Every label may be missing and, with `new_target`, so may their column."""
    links: Links | None
    if sources.table is None:
        table, links = network(sources)
    else:
        table = _with_target(_rows(sources, group), sources, new_target or bool(sources.labels))
        links = table_links(sources, table) if sources.edges else None
    files = [read_label_file(path, sources, table) for path in sources.labels]
    if table.is_image_folder and not all(file.is_sheet for file in files):
        # Such a file labels the images, so their folders mean something else. A sheet only adds to them.
        table = replace(table, cells=table.cells.drop("label"), target=None)
    y, notes = _labels(table, files, sources)
    suggested = were_suggested(table)
    for file in files:
        file.mark_suggested(suggested)
    X, feature_notes = _features(table, column_types)
    notes = table.notes + notes + (links.notes if links else ()) + feature_notes
    offered = tuple(row for file in files if file.is_sheet for row in file.offered.tolist())
    return Inputs(table, X, y, links, notes, np.flatnonzero(suggested), offered)


def load_answers(path: Path, sources: SourceFiles, inputs: Inputs) -> tuple[list[Any], tuple[str, ...]]:
    """A file's labels as text, for the rows that have none and were not picked for being hard; and notes."""
    file, answers = read_label_file(path, sources, inputs.table), [None] * len(inputs.table)
    notes, hard = file.merge_into(answers, as_text=True), np.zeros(len(answers), bool)
    file.mark_suggested(hard)
    fair = ~hard & np.array([label is None for label in inputs.y])
    return np.where(fair, np.array(answers, object), None).tolist(), notes  # type: ignore[call-overload]


def source_table(sources: SourceFiles, expected: list[str], group: str | None) -> Table:
    assert sources.table is not None
    if sources.ray and is_parquet(sources.table):
        needed = sources.target or "label", sources.id or "id", group, CHOSEN_BY
        return open_stored(sources.table, [name for name in needed if name])
    return read_table(sources.table, expected, sources.encoding, sources.sheet, sources.header)


def _rows(sources: SourceFiles, group: str | None) -> Table:
    table = source_table(sources, [name for name in (sources.target, sources.id) if name], group)
    table = with_id(table, sources.id, needed=bool(sources.edges))
    if table.id:
        unique_ids(table, table.id)
    return replace(table, id=own_id(table)) if sources.labels else table


def _with_target(table: Table, sources: SourceFiles, may_be_new: bool) -> Table:
    if may_be_new and table.is_image_folder:
        return table
    target, names = sources.target or table.target, table.columns
    if target is None:
        found = match_columns(["label"], names)[0]
        found = (
            exports.label_column(table, (), found)
            if exports.is_export(names)
            else found
            if may_be_new
            else None
        )
        return replace(table, target=None if found and holds_names(table.cells[found]) else found)
    if target == "label" and exports.is_export(names):
        target = exports.label_column(table, (), match_columns([target], names)[0], asked=True) or target
    # A new target that is nearly the name of a column is more likely a slip.
    if not sources.labels and (not may_be_new or get_close_matches(target, names, cutoff=0.75)):
        find_columns([target], names, table.path.name)
    return replace(table, target=match_columns([target], names)[0])


def with_id(table: Table, name: str | None, needed: bool) -> Table:
    if name:
        return replace(table, id=find_columns([name], table.columns, table.path.name)[0])
    return replace(table, id=table.id or (match_columns(["id"], table.cells.columns)[0] if needed else None))


def _labels(table: Table, files: list[LabelFile], sources: SourceFiles) -> tuple[list[Any], tuple[str, ...]]:
    own = (
        column_labels(table, table.target, sources.unlabelled)
        if table.target
        else pl.Series([None] * len(table))
    )
    # The number 1 of a workbook and the text 1 of a CSV file are one class.
    as_text = len({labels.dtype for labels in (own, *(file.labels for file in files)) if labels.count()}) > 1
    y: list[Any] = (own.cast(pl.String) if as_text else own).to_list()
    return y, tuple(note for file in files for note in file.merge_into(y, as_text))


def _features(
    table: Table, types: Mapping[str, str]
) -> tuple[pl.DataFrame | Matrix | Partitions | None, tuple[str, ...]]:
    if table.array is not None:
        return table.array, ()
    earlier = added_columns(table.columns)
    left_out = table.id if _only_an_id(table, types) else None
    names = [name for name in content(table) if name != left_out]
    notes = (f"Left out the columns of an earlier run: {', '.join(earlier)}.",) if earlier else ()
    if not names:
        return None, notes
    if table.stored:
        return table.stored.select(names), notes
    return with_image_paths(table.cells[:, names], table, types), notes


def _only_an_id(table: Table, types: Mapping[str, str]) -> bool:
    """An id is also a feature where it is the path of an image, or where the user gave it a type."""
    if table.id is None or any(match_columns(list(types), [table.id])):
        return False
    return not any(is_image_path(str(cell), table) for cell in table.cells[table.id].head(100))
