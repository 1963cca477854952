"""The door: every form in which users hold links becomes a `Graph` here."""

from numbers import Integral
from typing import Any

import numpy as np
import torch
from scipy import sparse

from fewlabel.errors import InputError
from fewlabel.graph.graph import Graph


def as_graph(links: Any, size: int) -> Graph:
    """Accepts a sparse matrix, an edge array or frame, a NetworkX graph or an `edge_index` tensor."""
    if isinstance(links, Graph):
        _check_shape(links.adjacency.shape, size)
        return links
    pairs, weights = _edge_list(links, size)
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        edge = bad.argmax()
        raise InputError(f"Edge {edge} has weight {weights[edge]}; weights must be finite and not negative.")
    if (bad := ~((pairs >= 0) & (pairs < size) & (pairs == np.floor(pairs))).all(axis=1)).any():
        edge = bad.argmax()
        raise InputError(
            f"Edge {edge} joins {pairs[edge, 0]:g} and {pairs[edge, 1]:g}; "
            f"its ends must be row positions from 0 to {size - 1}."
        )
    # Only ratios matter, and single precision cannot hold every unit.
    largest = weights.max(initial=0) or 1
    return Graph.from_edges(pairs, size, weights if 1e-6 < largest < 1e6 else weights / largest)


def _edge_list(links: Any, size: int) -> tuple[np.ndarray, np.ndarray]:
    if sparse.issparse(links):
        _check_shape(links.shape, size)
        entries = sparse.coo_array(links)
        return np.column_stack(entries.coords), entries.data
    if hasattr(links, "adj"):
        links = _networkx_edges(links, size)
    elif isinstance(links, torch.Tensor):
        links = links.cpu().T if len(links) == 2 else links.cpu()
    try:
        table = np.asarray(links, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Edges must hold row positions, with an optional weight: {error}") from error
    if table.size == 0:
        table = table.reshape(0, 2)
    if table.ndim == 2 and len(table) == 2 and table.shape[1] > 3:
        table = table.T
    if table.ndim != 2 or table.shape[1] not in (2, 3):
        raise InputError(
            f"Edges must have two columns, or three with weights, not the shape {table.shape}. "
            "Pass an adjacency matrix as a SciPy sparse matrix."
        )
    return table[:, :2], table[:, 2] if table.shape[1] == 3 else np.ones(len(table))


def _networkx_edges(graph: Any, size: int) -> list[tuple[int, int, float]]:
    """Nodes that are row positions stand for themselves; other nodes count in the graph's own order."""
    edges = list(graph.edges(data="weight", default=1.0))
    if set(graph) <= set(range(size)):
        return edges
    _check_shape((len(graph), len(graph)), size)
    if all(isinstance(node, Integral) for node in graph) and list(graph) != sorted(graph):
        raise InputError(f"Number the graph's nodes by row position, from 0 to {size - 1}.")
    position = {node: row for row, node in enumerate(graph)}
    return [(position[head], position[tail], weight) for head, tail, weight in edges]


def _check_shape(shape: tuple[int, ...], size: int) -> None:
    if shape != (size, size):
        raise InputError(f"The graph is {shape[0]} x {shape[1]}, but there are {size} rows.")
