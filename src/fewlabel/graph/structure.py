"""What the shape of a graph says about a pair of nodes."""

import numpy as np
import torch
from scipy import sparse

from fewlabel.data.features import Matrix
from fewlabel.data.points import centred_units, unit_rows
from fewlabel.graph.diffusion import unroll
from fewlabel.graph.exact import pair_distances
from fewlabel.graph.graph import Graph
from fewlabel.graph.reduce import principal_axes, project
from fewlabel.graph.sparse import Sparse, as_tensor

PAIRS, EIGENVECTORS = 4000, 48


def shared_neighbours(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """The cosine similarity of the two nodes' neighbour sets."""
    linked = graph.adjacency
    members = sparse.csr_array((np.ones_like(linked.data), linked.indices, linked.indptr), linked.shape)
    return np.maximum(cosines(members, pairs), 0)


def smooth(
    graph: Graph, values: np.ndarray, keep: float, steps: int, loop: float | None = None
) -> np.ndarray:
    """Each row of `values` mixed with those around it: personalised PageRank that restarts with 1 - `keep`.

    A row's link to itself weighs `loop`, or by default as much as an average edge.
    """
    matrix = Sparse.of(graph.normalised(loop or graph.mean_weight))
    return unroll(matrix, keep, torch.as_tensor((1 - keep) * values), steps).numpy()


def link_points(graph: Graph) -> np.ndarray:
    """A stand-in for features: each row is described by whom it links to. Edges should weigh about 1."""
    members = unit_rows(graph.normalised(loop=1))
    points = centred_units(project(members, principal_axes(members, 64 if graph.size < 200_000 else 32)))
    points[graph.degrees == 0] = 0
    return points


def smoothed_link_points(graph: Graph) -> np.ndarray:
    return centred_units(smooth(graph, link_points(graph), keep=0.9, steps=10))


def eigenmap(graph: Graph) -> np.ndarray:
    """Unit rows of the Laplacian's smoothest eigenvectors, the smoother ones longer. In them, a winding
    cluster is round. Subspace iteration with a lazy walk finds them roughly, which is enough."""
    matrix, roots = Sparse.of(graph.normalised()), as_tensor(np.sqrt(graph.degrees)[:, None]).float()
    width = min(EIGENVECTORS, graph.size // 4 + 1)
    basis = torch.randn(graph.size, width, generator=torch.Generator().manual_seed(0))
    for _ in range(4):
        for _ in range(10):
            basis = (matrix @ basis).add_(basis, alpha=0.25)
        basis = torch.linalg.qr(basis - roots * (roots.T @ basis) / roots.square().sum().clamp_min(1e-30)).Q
    values, rotation = torch.linalg.eigh(basis.T @ (matrix @ basis))
    return centred_units((basis @ (rotation / (1.02 - values).sqrt()) * (roots > 0)).numpy())


def cohesion(graph: Graph) -> float:
    """From 0 for random links to 1 for tight communities: how well the rest predict a tenth of the links.

    It is twice the area under the ROC curve, less one, for the likeness of noise smoothed over the rest.
    """
    rng = np.random.default_rng(0)
    hidden = rng.permutation(graph.edge_count)[: min(PAIRS, graph.edge_count // 10)]
    if not len(hidden):
        return 0.0
    weights = graph.weights.copy()
    weights[hidden] = 0
    rest = graph.reweighted(weights)
    matrix, roots = Sparse.of(rest.normalised(loop=1)), as_tensor(np.sqrt(rest.degrees + 1)[:, None]).float()
    points = as_tensor(rng.standard_normal((graph.size, 16), np.float32))
    points -= roots * (roots.T @ points) / roots.square().sum()  # The constant, which all rows share.
    for _ in range(12):
        points = matrix @ points
    real, chance = (
        cosines(points.numpy(), own) for own in (graph.edges[hidden], rng.choice(graph.heads, (PAIRS, 2)))
    )
    return max(0.0, 2 * float(np.sort(chance).searchsorted(real).mean()) / PAIRS - 1)


def cosines(points: Matrix, pairs: np.ndarray) -> np.ndarray:
    """The cosine similarity of each pair of rows; 0 where either is all zero."""
    units = unit_rows(points)
    lengths = np.asarray((units * units).sum(axis=1))
    return (lengths[pairs[:, 0]] + lengths[pairs[:, 1]] - pair_distances(units, units, pairs)) / 2
