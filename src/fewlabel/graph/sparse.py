"""Sparse times dense, with gradients for both sides."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from fewlabel.graph.ragged import index_type


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a CSR matrix has entries. Matrices that differ only in values share it, and its transpose."""

    offsets: Tensor
    columns: Tensor
    shape: tuple[int, int]

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device | str) -> Pattern:
        kind = index_type(max(matrix.nnz, *matrix.shape))
        offsets, columns = (
            as_tensor(a.astype(kind, copy=False), device) for a in (matrix.indptr, matrix.indices)
        )
        return cls(offsets, columns, matrix.shape)

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.offsets.diff().long())

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """left[i] . right[j] for each entry (i, j)."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
            parts = (self.offsets, self.columns, left.new_zeros(len(self.columns)))
            entries = torch.sparse_csr_tensor(*parts, self.shape, check_invariants=False)
            return torch.sparse.sampled_addmm(entries, left, right.T, beta=0).values()

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transposed pattern, and for each of its entries the position of that entry here."""
        parts = (np.arange(len(self.columns)), self.columns.cpu().numpy(), self.offsets.cpu().numpy())
        flipped = sparse.csr_array(parts, shape=self.shape).T.tocsr()
        return Pattern.of(flipped, self.columns.device), torch.tensor(
            flipped.data, device=self.columns.device
        )


@dataclass(frozen=True, eq=False)
class Sparse:
    pattern: Pattern
    values: Tensor

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device | str = "cpu") -> Sparse:
        return cls(Pattern.of(matrix, device), as_tensor(matrix.data, device))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @cached_property
    def transposed(self) -> Sparse:
        pattern, order = self.pattern.transposed
        return Sparse(pattern, self.values.detach().index_select(0, order))

    def with_values(self, values: Tensor) -> Sparse:
        return Sparse(self.pattern, values)

    def dense(self) -> Tensor:
        where = (self.pattern.rows, self.pattern.columns.long())
        return self.values.new_zeros(self.shape).index_put(where, self.values)

    def row_sums(self) -> Tensor:
        return self.values.new_zeros(self.shape[0]).index_add(0, self.pattern.rows, self.values)

    def __matmul__(self, dense: Tensor) -> Tensor:
        # embedding_bag is a vectorised CSR product with a quick gradient for the values. Its gradient
        # for the dense side sorts the indices on every call, so the stored transpose supplies that one.
        product = embedding_bag(
            self.pattern.columns,
            dense.detach().contiguous(),
            self.pattern.offsets,
            mode="sum",
            per_sample_weights=self.values,
            include_last_offset=True,
        )
        if dense.requires_grad and torch.is_grad_enabled():
            return _DenseGradient.apply(product, dense, self)
        return product


class _DenseGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, product: Tensor, dense: Tensor, matrix: Sparse) -> Tensor:
        ctx.matrix = matrix
        ctx.mark_dirty(product)  # Hands the product on without a copy.
        return product

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, ctx.matrix.transposed @ gradient, None


def to_torch(matrix: np.ndarray | sparse.csr_array, device: torch.device | str = "cpu") -> Tensor | Sparse:
    return as_tensor(matrix, device) if isinstance(matrix, np.ndarray) else Sparse.of(matrix, device)


def as_tensor(array: np.ndarray, device: torch.device | str = "cpu") -> Tensor:
    """On the CPU it shares the array's memory where it can, so it must not be changed in place."""
    return torch.as_tensor(np.require(array, requirements=["C", "W"]), device=device)
