"""Run a propagation rule on a graph to its fixed point."""

import numpy as np
import torch

from fewlabel.graph.diffusion import solve
from fewlabel.graph.graph import Graph
from fewlabel.graph.rules import Clamped, Rule
from fewlabel.graph.sparse import Sparse

TOLERANCE = 1e-5


def propagate(graph: Graph, labels: np.ndarray, rule: Rule, device: str = "cpu") -> np.ndarray:
    """Class probabilities from rows x classes `labels`; all zero in a component that has no label."""
    known = torch.tensor(labels, dtype=torch.float32, device=device)[:, None]
    degrees = torch.tensor(graph.degrees, device=device)
    components = torch.tensor(graph.components, dtype=torch.int64, device=device)
    keep, source = rule.system(known, degrees, components)
    keep = keep if isinstance(keep, float) else keep[:, 0]
    scores = solve(Sparse.of(graph.normalised(), device), keep, source[:, 0], TOLERANCE)[:, None]
    probabilities = rule.probabilities(scores, known, degrees, components)[:, 0].cpu().numpy()

    # Scores can cancel, or run out along a long chain. The rows that they did reach then pass them on.
    faded = ~probabilities.any(axis=1) & graph.reaches(np.flatnonzero(labels.any(axis=1)))
    if faded.any() and not isinstance(rule, Clamped):
        reached = np.where(labels.any(axis=1, keepdims=True), labels, probabilities)
        return propagate(graph, reached, Clamped(), device)
    return probabilities
