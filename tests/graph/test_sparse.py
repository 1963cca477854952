import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch.autograd import gradcheck

from fewlabel.graph.diffusion import ConvergenceWarning, solve, unroll
from fewlabel.graph.reduce import principal_axes
from fewlabel.graph.sparse import Sparse


@given(st.integers(1, 9), st.integers(1, 9), st.floats(0, 1), st.integers(0, 99))
def test_the_product_equals_scipys(rows, columns, density, seed):
    matrix = sparse.random_array((rows, columns), density=density, format="csr", rng=seed)
    dense = np.random.default_rng(seed).normal(size=(columns, 3))
    assert np.allclose(Sparse.of(matrix) @ torch.tensor(dense), matrix @ dense)
    assert np.array_equal(Sparse.of(matrix).transposed.dense(), matrix.toarray().T)


@pytest.mark.parametrize("compute", [lambda m, x: m @ x, lambda m, x: unroll(m, 0.7, x, 3)])
def test_gradients_reach_both_sides(compute):
    matrix = Sparse.of(sparse.random_array((6, 6), density=0.4, format="csr", rng=0))
    dense = torch.tensor(np.random.default_rng(0).normal(size=(6, 3)), requires_grad=True)
    assert gradcheck(
        lambda values, x: compute(matrix.with_values(values), x), (matrix.values.requires_grad_(), dense)
    )


def chain(size):
    return Sparse.of(sparse.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(size, size), format="csr"))


def test_unrolling_reaches_what_the_solver_finds():
    source = torch.eye(20, 2, dtype=torch.float64)
    assert torch.allclose(unroll(chain(20), 0.8, source, 200), solve(chain(20), 0.8, source, 1e-10))


def test_a_solver_at_its_step_limit_says_so():
    with pytest.warns(ConvergenceWarning, match="limit of 2 steps"):
        solve(chain(20), 0.99, torch.eye(20, 2, dtype=torch.float64), max_steps=2)


def test_principal_axes_of_sparse_rows_are_those_of_the_centred_rows():
    x = (np.random.default_rng(0).random((200, 8)) * 2.0 ** np.arange(8)).astype(np.float32)
    exact = np.linalg.svd(x - x.mean(axis=0))[2][:3]
    assert np.allclose(np.abs(exact @ principal_axes(sparse.csr_array(x), 3)), np.eye(3), atol=1e-2)
