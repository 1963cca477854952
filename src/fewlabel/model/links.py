"""What links say about new rows. Only rows that have links need this, and PyTorch with it."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fewlabel.data.features import Block, Features, flatten, stack_rows, zero_rows
from fewlabel.graph import Graph
from fewlabel.graph.propagate import propagate
from fewlabel.graph.rules import Clamped
from fewlabel.runtime.devices import choose_device


def linked_vote(probabilities: np.ndarray, links: Graph, device: str) -> np.ndarray:
    """Propagation to the new rows, with the fitted rows clamped."""
    fitted = len(probabilities)
    known = np.pad(probabilities, ((0, links.size - fitted), (0, 0)))
    return propagate(links, known, Clamped(), choose_device(device))[fitted:]


def supported_nodes(evidence: np.ndarray, graph: Graph | None) -> np.ndarray:
    """Nodes that are linked to one with `evidence` of its own. That covers the graph's first nodes."""
    if graph is None or (evidence.all() and len(evidence) == graph.size):
        return evidence
    return graph.reaches(np.flatnonzero(evidence))


def padded(features: Features, graph: Graph, start: int) -> Features:
    """The features, which are those of the nodes from `start`, and more rows for all nodes after them."""
    end = start + len(features)
    if end == graph.size:
        return features
    links = graph.adjacency[end:, start:end]
    means = sparse.csr_array(links / np.maximum(links.sum(axis=1), 1e-30)[:, None], dtype=np.float32)
    return replace(features, blocks=tuple(_padded_block(block, means) for block in features.blocks))


def _padded_block(block: Block, means: sparse.csr_array) -> Block:
    """Each node gets the mean of its rows. Sparse columns stay blank, as a hub's mean would fill them."""
    values = block.values
    if isinstance(values, np.ndarray):
        added = (means @ flatten(values)).reshape(-1, *values.shape[1:])
    else:
        added = sparse.csr_array((means.shape[0], values.shape[1]), dtype=values.dtype)
    missing = None if block.missing is None else np.concatenate([block.missing, zero_rows(flatten(added))])
    texts = None if block.texts is None else np.append(block.texts, np.full(len(added), ""))
    return replace(block, values=stack_rows(values, added), missing=missing, texts=texts)
