"""From the files that `predict` names to rows and links for a fitted model."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from fewlabel.data.columns.column_names import find_columns, match_columns
from fewlabel.data.columns.dates import parse_dates
from fewlabel.data.columns.readings import Reading
from fewlabel.data.defaults import DATE_TYPES
from fewlabel.data.files.image_paths import with_image_paths
from fewlabel.data.files.load import Inputs, source_table, with_id
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Table
from fewlabel.data.links.loading import new_links
from fewlabel.errors import InputError


def load_new_rows(
    sources: SourceFiles,
    readings: Sequence[Reading],
    date_orders: Mapping[str, str],
    fitted: Mapping[str, Any],
    fitted_nodes: int,
) -> Inputs:
    """`readings` are the model's, and `fitted` is what it kept from `Inputs.for_model`."""
    used = {reading.name: reading for reading in readings if reading.type != "ignore"}
    id_name = sources.id or fitted.get("id")
    table, links = source_table(sources, [*used, id_name or "id"], None), None
    _check_units(table, {name: unit for name, unit in fitted.get("units", {}).items() if name in used})
    if sources.edges:
        table = with_id(table, id_name, needed=True)
        links = new_links(sources, table, fitted, fitted_nodes)
    X = table.stored if table.array is None else table.array
    if X is None:
        cells = _with_dates(table, date_orders, used)
        X = with_image_paths(cells, table, {name: reading.type for name, reading in used.items()})
    notes = table.notes + (links.notes if links else ())
    return Inputs(table, X, [None] * len(table), links, notes)


def _check_units(table: Table, fitted: Mapping[str, str]) -> None:
    for name, unit in zip(match_columns(list(fitted), table.columns), fitted.values(), strict=True):
        if name and (own := table.units.get(name, unit)) != unit:
            raise InputError(
                f"The header of {table.path.name} gives {name!r} in {own}, but the model was fitted "
                f"on {unit}. Convert the column."
            )


def _with_dates(table: Table, orders: Mapping[str, str], used: Mapping[str, Reading]) -> pl.DataFrame:
    dates = {name: reading for name, reading in used.items() if reading.type in DATE_TYPES}
    fitted = find_columns(list(orders), list(dates), "the model's dates")
    own = find_columns(fitted, table.cells.columns, table.path.name)
    return table.cells.with_columns(
        parse_dates(table.cells[column], DATE_TYPES[order], dates[name].pivot)
        for name, column, order in zip(fitted, own, orders.values(), strict=True)
    )
