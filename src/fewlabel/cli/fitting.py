"""The steps that the commands share between reading the files and asking the model."""

from dataclasses import replace

import polars as pl

from fewlabel.cli.settings import Settings
from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.files.ids import id_keys, own_id
from fewlabel.data.files.load import Inputs, load_inputs
from fewlabel.data.files.sources import SourceFiles
from fewlabel.errors import InputError
from fewlabel.labeller import Labeller


def load_labelled(sources: SourceFiles, settings: Settings, group: str | None = None) -> Inputs:
    inputs = load_inputs(sources, dict(settings.column), group=group)
    if inputs.table.target is None and not sources.labels:
        raise InputError(
            "Name the column of labels with --target, or a file of labels with --labels. "
            "With no labels yet, start with `fewlabel suggest`."
        )
    return inputs


def fit(inputs: Inputs, settings: Settings) -> Labeller:
    types = inputs.column_types
    given = match_columns([name for name, _ in settings.column], list(types))
    shown = tuple(pair for pair in types.items() if pair[0] not in given)
    model = replace(settings, column=shown + settings.column).labeller(inputs.y)
    return model.fit(
        inputs.X, inputs.y, inputs.graph, suggested=inputs.suggested, outside_nodes=inputs.outside_nodes
    )


def row_names(inputs: Inputs) -> pl.Series:
    """How a user finds each row: "id 7" or, in a table without ids, "line 9"."""
    table = inputs.table
    if name := own_id(table):
        return "id " + id_keys(table.cells[name])
    return f"{table.unit} " + pl.Series(table.lines).cast(pl.String)


def row_cells(inputs: Inputs) -> pl.DataFrame | None:
    """The cells that the model saw, as the user wrote them."""
    return inputs.table.cells[:, inputs.X.columns] if isinstance(inputs.X, pl.DataFrame) else None
