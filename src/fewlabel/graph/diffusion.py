"""The propagation recurrence `F <- keep * (P F) + source`: unrolled, or solved for its fixed point."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from fewlabel.graph.sparse import Pattern, Sparse


class ConvergenceWarning(UserWarning):
    """A solver stopped at its step limit."""


def unroll(matrix: Sparse, keep: Tensor | float, source: Tensor, steps: int) -> Tensor:
    """`steps` steps from F = source. Gradients reach the matrix's values and the source."""
    keep = torch.as_tensor(keep, dtype=source.dtype, device=source.device)
    if torch.is_grad_enabled() and (matrix.values.requires_grad or source.requires_grad):
        return _Unrolled.apply(matrix.values, source, matrix.pattern, keep, steps)
    return deque(_iterates(matrix, keep, source, steps), maxlen=1)[0]


def _iterates(matrix: Sparse, keep: Tensor, source: Tensor, steps: int) -> Iterator[Tensor]:
    scores = source
    yield scores
    for _ in range(steps):
        scores = matrix @ scores
        yield torch.addcmul(source, keep, scores, out=scores)


class _Unrolled(torch.autograd.Function):
    """All steps share the values, so one wide product gives their gradient for all steps at once."""

    @staticmethod
    def forward(
        ctx: Any, values: Tensor, source: Tensor, pattern: Pattern, keep: Tensor, steps: int
    ) -> Tensor:
        ctx.matrix, ctx.keep = Sparse(pattern, values.detach()), keep
        *ctx.inputs, scores = _iterates(ctx.matrix, keep, source.detach(), steps)
        return scores

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, None, None, None]:
        of_source, of_products = gradient, []
        for _ in ctx.inputs:
            of_products.append(ctx.keep * gradient)
            gradient = ctx.matrix.transposed @ of_products[-1]
            of_source = of_source + gradient
        of_values = None
        if ctx.needs_input_grad[0] and ctx.inputs:
            of_values = ctx.matrix.pattern.dots(
                torch.cat(of_products, dim=1), torch.cat(ctx.inputs[::-1], dim=1)
            )
        return of_values, of_source, None, None, None


@torch.no_grad()
def solve(
    matrix: Sparse, keep: Tensor | float, source: Tensor, tolerance: float = 1e-5, max_steps: int = 5000
) -> Tensor:
    """The fixed point for a symmetric matrix, where `keep` is one number or holds only 0 and 1.

    F = source + z, where (I - keep P) z = keep P source is symmetric on the rows that `keep` lets move.
    """
    keep = torch.as_tensor(keep, dtype=source.dtype, device=source.device)

    def apply(direction: Tensor) -> Tensor:
        product = matrix @ direction
        return torch.addcmul(direction, keep, product, value=-1, out=product)

    right = (matrix @ source).mul_(keep)
    # Sources that cancel leave only rounding, which a singular system would blow up.
    right *= right.norm(dim=0) > 1e-6 * source.norm(dim=0)
    return conjugate_gradients(apply, right, tolerance, max_steps).add_(source)


def conjugate_gradients(
    apply: Callable[[Tensor], Tensor], right: Tensor, tolerance: float, max_steps: int
) -> Tensor:
    """Solves `apply(x) = right` for every column at once."""
    solution, residual, direction = torch.zeros_like(right), right.clone(), right.clone()
    scratch = torch.empty_like(right)

    def dots(first: Tensor, second: Tensor) -> Tensor:
        return torch.mul(first, second, out=scratch).sum(dim=0)

    error = dots(residual, residual)
    goal = error * tolerance**2
    for _ in range(max_steps):
        active = error > goal
        if not active.any():
            return solution
        image = apply(direction)
        curvature = dots(direction, image)
        length = torch.where(active & (curvature > 0), error / curvature, 0)
        solution.addcmul_(direction, length)
        residual.addcmul_(image, length, value=-1)
        previous, error = error, torch.where(length > 0, dots(residual, residual), 0)
        torch.addcmul(residual, direction, torch.where(length > 0, error / previous, 0), out=direction)
    message = f"The solver stopped at its limit of {max_steps} steps; some rows may be inexact."
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return solution
