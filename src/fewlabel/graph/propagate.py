"""Run a propagation rule on a graph to its fixed point."""

from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fewlabel.data.features import zero_rows
from fewlabel.graph.diffusion import solve
from fewlabel.graph.graph import Graph
from fewlabel.graph.rules import Clamped, Rule
from fewlabel.graph.sparse import Sparse, as_tensor
from fewlabel.runtime.tasks import run_each, slices

TOLERANCE = 1e-5
BLOCK_SCORES = 2**24


def propagate(graph: Graph, labels: np.ndarray, rule: Rule, device: str = "cpu") -> np.ndarray:
    """Class probabilities from rows x classes `labels`; all zero in a component that has no label."""
    known = as_tensor(labels.astype(np.float32, copy=False))[:, None]
    degrees, components = as_tensor(graph.degrees), torch.tensor(graph.components, dtype=torch.int64)
    keep, source = rule.system(known, degrees, components)
    scores = fixed_point(
        graph, keep if isinstance(keep, float) else keep[:, 0, :1], source[:, 0], TOLERANCE, device
    )
    probabilities = rule.probabilities(scores[:, None], known, degrees, components)[:, 0].numpy()

    # Scores can cancel, or run out along a long chain. The rows that they did reach then pass them on.
    faded = zero_rows(probabilities)
    if faded.any() and not isinstance(rule, Clamped) and graph.reaches(~zero_rows(labels))[faded].any():
        reached = np.where(labels.any(axis=1, keepdims=True), labels, probabilities)
        return propagate(graph, reached, Clamped(), device)
    return probabilities


def fixed_point(graph: Graph, keep: Tensor | float, source: Tensor, tolerance: float, device: str) -> Tensor:
    """Overwrites `source`. Columns are independent, so wide sources go in blocks, which bounds the memory."""
    task = partial(_solve_block, graph.normalised(), keep, tolerance, device)
    parts = slices(source.shape[1], max(16, BLOCK_SCORES // graph.size))
    inputs = graph, np.asarray(keep), source.numpy(), tolerance
    blocks = run_each(task, [source.numpy()[:, part] for part in parts], "Propagating", inputs)
    for part, scores in zip(parts, blocks, strict=True):
        source.numpy()[:, part] = scores
    return source


def _solve_block(
    matrix: sparse.csr_array, keep: Tensor | float, tolerance: float, device: str, source: np.ndarray
) -> np.ndarray:
    return solve(Sparse.of(matrix, device), keep, as_tensor(source, device), tolerance).cpu().numpy()
