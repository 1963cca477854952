"""Linear models on features: ridge regression and discriminant analysis."""

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Matrix, dense
from fewlabel.graph.diffusion import conjugate_gradients
from fewlabel.graph.sparse import Sparse, as_tensor, to_torch

# Up to this many rows, one direct solve is quicker than the steps of conjugate gradients.
MOST_FOR_DUAL = 250
WHITENED = 2048


def linear_scores(rows: Tensor | Sparse, slopes: Tensor, intercepts: Tensor) -> Tensor:
    """Rows x outputs, from outputs x columns `slopes`: the layout in which BLAS is twice as quick."""
    kind = rows.dtype if isinstance(rows, Tensor) else slopes.dtype
    return (rows @ slopes.to(kind).contiguous().T).float().add_(intercepts)


def least_squares(points: Matrix, targets: Tensor, weights: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    """Slopes and intercepts for rows x groups x outputs `targets`, with rows x groups `weights`.

    `penalty` is in units of the rows' variance, so it matters less as rows are added.
    """
    rows, weights = to_torch(points), weights / weights.sum(dim=0)
    transposed = rows.transposed if isinstance(rows, Sparse) else rows.T
    variance = float((points * points).sum()) / points.shape[0] - float(np.square(points.mean(axis=0)).sum())
    strength = penalty * (variance if variance > 1e-6 else 1) / points.shape[0]

    def centred(scores: Tensor) -> Tensor:
        """Weighted too. `scores` are rows x (groups and outputs)."""
        own = scores.view(targets.shape)
        return (weights[..., None] * (own - (weights[..., None] * own).sum(dim=0))).flatten(1)

    def apply(slopes: Tensor) -> Tensor:
        return (transposed @ centred(rows @ slopes)).add_(slopes, alpha=strength)

    if points.shape[0] <= MOST_FOR_DUAL:
        slopes = transposed @ _dual_solution(points, targets, weights, strength)
    else:
        slopes = conjugate_gradients(apply, transposed @ centred(targets), tolerance=5e-3, max_steps=2000)
    return slopes, (weights[..., None] * (targets - (rows @ slopes).view(targets.shape))).sum(dim=0).flatten()


def _dual_solution(points: Matrix, targets: Tensor, weights: Tensor, strength: float) -> Tensor:
    """(H K + strength I) a = H y for each group, where K is the Gram matrix and H centres and weighs."""
    is_dense = isinstance(points, np.ndarray)
    gram = (
        as_tensor(points) @ as_tensor(points).T if is_dense else as_tensor(dense(points @ points.T))
    ).double()
    shares, goals = weights.T[..., None].double(), targets.transpose(0, 1).double()
    system, right = (shares * (own - shares.mT @ own) for own in (gram, goals))
    system.diagonal(dim1=1, dim2=2).add_(strength)
    return torch.linalg.solve(system, right).transpose(0, 1).flatten(1).float()


def discriminants(points: Matrix, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and intercepts of linear discriminant analysis. Very wide rows get a round covariance."""
    rows, columns = points.shape
    centre, sizes = points.mean(axis=0), np.maximum(probabilities.sum(axis=0), 1e-6)
    means = points.T @ probabilities / sizes
    means -= centre[:, None]
    variance = max(float((points * points).sum()) / rows - float(centre @ centre), 1e-12) / min(
        columns, WHITENED
    )
    if isinstance(points, np.ndarray) and columns <= WHITENED:
        covariance = (points - centre).T @ (points - centre) / rows + 0.3 * variance * np.eye(
            columns, dtype=np.float32
        )
        slopes = np.linalg.solve(covariance, means)
    else:
        slopes = means / np.float32(variance)
    return slopes, -(centre @ slopes + np.einsum("ij,ij->j", means, slopes) / 2)
