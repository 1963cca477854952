"""From the files that a command names to the X, y and graph that the classifier takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.names import find_columns, match_columns
from fewlabel.data.features import Matrix
from fewlabel.data.files.edges import edge_array, read_edges
from fewlabel.data.files.ids import own_id, unique_ids
from fewlabel.data.files.image_paths import is_image_path, with_image_paths
from fewlabel.data.files.label_files import LabelFile, read_label_file
from fewlabel.data.files.read import is_parquet, open_stored, read_table
from fewlabel.data.files.sheets import CHOSEN_BY, added_columns, content, were_suggested
from fewlabel.data.files.sources import Sources
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.files.targets import column_labels
from fewlabel.data.partitions import Partitions
from fewlabel.errors import InputError


@dataclass(frozen=True, eq=False)
class Inputs:
    """`y` has None for unlabelled rows. `table.id` and `table.target` name the columns that were used.

    `suggested` are the positions of the rows that a sheet picked for being hard, and `offered` of all rows
    on a sheet.
    """

    table: Table
    X: pl.DataFrame | Matrix | Partitions | None
    y: list[Any]
    graph: np.ndarray | None
    ids: pl.Series | None
    notes: tuple[str, ...]
    suggested: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    offered: tuple[int, ...] = ()


def load_inputs(
    sources: Sources, column_types: Mapping[str, str], new_target: bool = False, group: str | None = None
) -> Inputs:
    """The rows to fit on. Every label may be missing and, with `new_target`, so may their column."""
    table, edges = _rows(sources, new_target or bool(sources.labels), group)
    ids = _ids(table, needed=bool(sources.edges))
    files = [read_label_file(path, sources, table) for path in sources.labels]
    if table.is_image_folder and not all(file.is_sheet for file in files):
        # Such a file labels the images, so their folders mean something else. A sheet only adds to them.
        table = replace(table, cells=table.cells.drop("label"), target=None)
    y, notes = _labels(table, files, sources)
    suggested = were_suggested(table)
    for file in files:
        file.mark_suggested(suggested)
    graph = None
    if sources.edges and ids is not None:
        graph, edge_notes = edge_array(edges or read_edges(sources.edges, ids, sources.encoding), ids)
        notes += edge_notes
    X, feature_notes = _features(table, column_types)
    notes = table.notes + notes + feature_notes
    offered = tuple(row for file in files if file.is_sheet for row in file.offered.tolist())
    return Inputs(table, X, y, graph, ids, notes, np.flatnonzero(suggested), offered)


def load_answers(path: Path, sources: Sources, inputs: Inputs) -> tuple[list[Any], tuple[str, ...]]:
    """A file's labels as text, for the rows that have none and were not picked for being hard; and notes."""
    file, answers = read_label_file(path, sources, inputs.table), [None] * len(inputs.table)
    notes, hard = file.merge_into(answers, as_text=True), np.zeros(len(answers), bool)
    file.mark_suggested(hard)
    fair = ~hard & np.array([label is None for label in inputs.y])
    return np.where(fair, np.array(answers, object), None).tolist(), notes  # type: ignore[call-overload]


def load_new_rows(
    sources: Sources, types: Mapping[str, str], fitted_ids: Sequence[str], fitted_rows: int
) -> Inputs:
    """Rows for a fitted model, whose columns had these `types`. In the graph they follow the fitted rows."""
    table = _table(sources, [*types, sources.id or "id"], None)
    graph, ids, notes = None, None, table.notes
    if sources.edges:
        table = _with_id(table, sources.id, needed=True)
        ids, old = _ids(table, needed=True), pl.Series(fitted_ids, dtype=pl.String)
        assert ids is not None
        if (clash := ids.is_in(old.implode())).any():
            row = clash.arg_true()[0]
            raise InputError(
                f"{table.place(row)} has the id {ids[row]!r:.40} of a fitted row. New ids must be new."
            )
        every = pl.concat([old, ids])
        graph, edge_notes = edge_array(read_edges(sources.edges, every, sources.encoding), every)
        graph[:, :2] += fitted_rows - len(old)  # A model fitted without ids has rows that no edge can name.
        notes += edge_notes
    X = (
        table.array
        if table.array is not None
        else table.stored or with_image_paths(table.cells, table, types)
    )
    return Inputs(table, X, [None] * len(table), graph, ids, notes)


def _table(sources: Sources, expected: list[str], group: str | None) -> Table:
    assert sources.table is not None
    if sources.ray and is_parquet(sources.table):
        needed = sources.target or "label", sources.id or "id", group, CHOSEN_BY
        return open_stored(sources.table, [name for name in needed if name])
    return read_table(sources.table, expected, sources.encoding, sources.sheet)


def _rows(sources: Sources, new_target: bool, group: str | None) -> tuple[Table, Table | None]:
    """The table, and the edges if they had to be read to make it."""
    if sources.table is not None:
        expected = [name for name in (sources.target, sources.id) if name]
        table = _table(sources, expected, group)
        table = _with_id(table, sources.id, needed=bool(sources.edges))
        table = replace(table, id=own_id(table)) if sources.labels else table
        if new_target and table.is_image_folder:
            return table, None
        target, names = sources.target or table.target, table.columns
        # A new target that is nearly the name of a column is more likely a slip.
        if (
            target
            and not sources.labels
            and (not new_target or get_close_matches(target, names, cutoff=0.75))
        ):
            find_columns([target], names, table.path.name)
        target = target or ("label" if new_target else None)
        return replace(table, target=target and match_columns([target], names)[0]), None
    assert sources.edges is not None
    edges, name = read_edges(sources.edges, None, sources.encoding), sources.id or "id"
    nodes = pl.concat([edges.cells["source"], edges.cells["target"]]).drop_nulls().unique(maintain_order=True)
    return replace(numbered(sources.edges, nodes.to_frame(name)), id=name), edges


def _with_id(table: Table, name: str | None, needed: bool) -> Table:
    if name:
        return replace(table, id=find_columns([name], table.columns, table.path.name)[0])
    return replace(table, id=table.id or (match_columns(["id"], table.cells.columns)[0] if needed else None))


def _ids(table: Table, needed: bool) -> pl.Series | None:
    if table.id is None and needed:
        raise InputError(
            f"Say with --id which column of {table.path.name} holds the ids that other files use."
        )
    return None if table.id is None else unique_ids(table, table.id)


def _labels(table: Table, files: list[LabelFile], sources: Sources) -> tuple[list[Any], tuple[str, ...]]:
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
    return not is_image_path(str(table.cells[table.id][0]), table)
