"""The links that a command names: for a table, for a network alone, and for new rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fewlabel.data.columns.column_names import match_columns
from fewlabel.data.files.ids import ask_for_id, id_keys, positional_ids, positions, unique_ids
from fewlabel.data.files.read import read_table
from fewlabel.data.files.sources import SourceFiles
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.files.unpack import plain_name
from fewlabel.data.links.column_words import words
from fewlabel.data.links.edge_lists import EdgeList, open_edges, possible_ids, read_edges
from fewlabel.data.links.fitted_ids import fitted_ids
from fewlabel.data.links.kinds import other_end
from fewlabel.data.links.row_links import ENDS, OTHER_KIND, Links, numbered_links
from fewlabel.errors import InputError


def table_links(sources: SourceFiles, table: Table) -> Links:
    # A matrix may know the rows by their order, so it needs no ids.
    ids = unique_ids(table, table.id) if table.id else positional_ids(len(table))
    edges = read_edges(open_edges(sources), sources, ids)
    if not table.id and edges.kinds != 1:
        raise InputError(ask_for_id(table))
    other = other_end(edges, sources, ids, [table.id or "", *words(plain_name(table.path).stem)[-1:]])
    return _links(edges, ids, other)


def network(sources: SourceFiles) -> tuple[Table, Links]:
    """The nodes as a table of ids. Of two kinds, only the labelled kind gets rows."""
    assert sources.edges is not None
    names, known = [sources.id or ""], set[str]()
    for path in sources.labels:
        with suppress(InputError):  # It is read again, with the ids to go by.
            file = read_table(path, [sources.target or "label"], sources.encoding)
            names += file.columns
            key = match_columns([sources.id or "id"], file.columns)[0]
            known.update(id_keys(file.cells[key or file.columns[0]]).drop_nulls())
    edges = read_edges(open_edges(sources), sources, None, known)
    other = other_end(edges, sources, pl.Series(list(known), dtype=pl.String), names)
    ids = pl.concat([edges.table.cells[end] for end in ENDS if end != other]).drop_nulls()
    ids = ids.unique(maintain_order=True)
    # Under the column's own name, a sheet tells later which kind it labels.
    name = sources.id or (other and edges.ends[other == "source"]) or "id"
    return replace(numbered(sources.edges, ids.to_frame(name)), id=name), _links(edges, ids, other)


def new_links(sources: SourceFiles, table: Table, fitted: Mapping[str, Any], fitted_nodes: int) -> Links:
    """`fitted` is what the model kept. In the graph, the new rows follow its rows and outside nodes."""
    if table.id is None:
        raise InputError(ask_for_id(table))
    ids, file = unique_ids(table, table.id), open_edges(sources)
    cells, row_end = possible_ids(file), fitted.get("row_end")
    old, outside = fitted_ids(
        fitted, pl.concat([ids, cells, cells.clear() if row_end is None else OTHER_KIND + cells])
    )
    if (clash := ids.is_in(old.implode())).any():
        row = clash.arg_true()[0]
        raise InputError(
            f"{table.place(row)} has the id {ids[row]!r:.40} of a fitted row. New ids must be new."
        )
    # A node that was outside the fit may now have a row, which is then linked to what the fit knew of it.
    arrived = outside.is_in(ids.implode())
    every = pl.concat([old, outside.zip_with(~arrived, 2 * OTHER_KIND + outside), ids])
    edges = read_edges(file, sources, every)
    other = other_end(edges, sources, ids, [row_end or "", table.id], 1 if row_end is None else 2)
    links = _links(edges, every, other)
    ties = [len(old) + arrived.arg_true().to_numpy(), positions(outside.filter(arrived), every)]
    ties += [np.full(len(ties[0]), weights.mean()) for weights in links.edges.T[2:]]
    graph = np.vstack([links.edges, np.column_stack(ties)])
    graph[:, :2] += (
        fitted_nodes - len(old) - len(outside)
    )  # No edge can name a row that was fitted without ids.
    return replace(links, edges=graph)


def _links(edges: EdgeList, ids: pl.Series, other: str | None) -> Links:
    row_end = None if other is None else edges.ends[other == "source"]
    return replace(numbered_links(edges.table, ids, other), row_end=row_end)
