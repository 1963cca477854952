"""The main directions of a sparse or dense matrix."""

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph.sparse import Sparse, to_torch


def principal_axes(matrix: Matrix, count: int, passes: int = 3) -> np.ndarray:
    """Orthonormal columns x axes, strongest first, by subspace iteration on the centred rows.

    The centring is implicit, so that a sparse matrix stays sparse.
    """
    rows = to_torch(matrix)
    columns = rows.transposed if isinstance(rows, Sparse) else rows.T

    def projected(basis: Tensor) -> Tensor:
        scores = rows @ basis
        return scores.sub_(scores.mean(dim=0))

    width = min(count + 10, *matrix.shape)
    basis = torch.randn(matrix.shape[1], width, generator=torch.Generator().manual_seed(0))
    for _ in range(passes):
        basis = torch.linalg.qr(columns @ projected(basis)).Q
    scores = projected(basis)
    rotation = torch.linalg.eigh((scores.T @ scores).double()).eigenvectors.flip(1)[:, :count]
    return (basis @ rotation.float()).numpy()


def project(matrix: Matrix, axes: np.ndarray) -> np.ndarray:
    return (to_torch(matrix) @ torch.tensor(axes)).numpy()
