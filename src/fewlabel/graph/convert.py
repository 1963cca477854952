"""The door: every form in which users hold links becomes a `Graph` here."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.errors import InputError
from fewlabel.graph.graph import Graph
from fewlabel.graph.ragged import index_type


def as_graph(links: Any, size: int) -> Graph:
    """Accepts a sparse matrix, an edge array or frame, a NetworkX graph or an `edge_index` tensor."""
    if isinstance(links, Graph):
        _check_shape(links.adjacency.shape, size)
        return links
    if (ready := _ready_adjacency(links, size)) is not None:
        return Graph(ready)
    pairs, weights = _edge_list(links, size)
    whole = pairs.dtype.kind in "iu" or (pairs == np.floor(pairs)).all()
    if not (whole and pairs.min(initial=0) >= 0 and pairs.max(initial=0) < size):
        edge = ((pairs >= 0) & (pairs < size) & (pairs == np.floor(pairs))).all(axis=1).argmin()
        raise InputError(
            f"Edge {edge} joins {pairs[edge, 0]:g} and {pairs[edge, 1]:g}; "
            f"its ends must be row positions from 0 to {size - 1}."
        )
    if weights is None or (weights == 1).all():
        return Graph.from_edges(pairs, size)
    if (bad := ~(np.isfinite(weights) & (weights >= 0))).any():
        edge = bad.argmax()
        raise InputError(f"Edge {edge} has weight {weights[edge]}; weights must be finite and not negative.")
    # Only ratios matter, and single precision cannot hold every unit.
    largest = weights.max(initial=0) or 1
    return Graph.from_edges(pairs, size, weights if 1e-6 < largest < 1e6 else weights / largest)


def count_nodes(links: Any) -> int:
    """A list of edges shows only the nodes up to the last that has one."""
    if isinstance(links, Graph):
        return links.size
    if sparse.issparse(links):
        return links.shape[0]
    return len(links) if hasattr(links, "adj") else int(_edge_list(links, 0)[0].max(initial=0)) + 1


def _ready_adjacency(links: Any, size: int) -> sparse.csr_array | None:
    """A copy of a CSR matrix that is already what a `Graph` holds, which spares sorting its edges."""
    if not (sparse.issparse(links) and links.format == "csr" and links.shape == (size, size) and links.nnz):
        return None
    if not (links.has_canonical_format and 1e-6 < links.data.min() <= links.data.max() < 1e6):
        return None
    kind = index_type(max(size, links.nnz))
    places = (part.astype(kind, copy=False) for part in (links.indices, links.indptr))
    given = sparse.csr_array((links.data.astype(np.float32, copy=False), *places), links.shape)
    turned = given.T.tocsr()
    same = all(
        np.array_equal(getattr(given, name), getattr(turned, name)) for name in ("indptr", "indices", "data")
    )
    return turned if same and not turned.diagonal().any() else None


def _edge_list(links: Any, size: int) -> tuple[np.ndarray, np.ndarray | None]:
    if sparse.issparse(links):
        _check_shape(links.shape, size)
        entries = sparse.coo_array(links)
        return np.column_stack(entries.coords), entries.data
    if hasattr(links, "adj"):
        links = _networkx_edges(links, size)
    elif hasattr(links, "cpu"):
        links = links.cpu().T if len(links) == 2 else links.cpu()
    try:
        table = np.asarray(links)
        table = table if table.dtype.kind in "iuf" else np.asarray(links, dtype=np.float64)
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
    return table[:, :2], table[:, 2] if table.shape[1] == 3 else None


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
