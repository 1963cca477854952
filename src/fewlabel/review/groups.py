"""Which labels must be hidden together, because one would give away another."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fewlabel.data.points import fingerprints
from fewlabel.methods.base import Problem

FEW_PATTERNS = 24


def group_codes(groups: Any) -> np.ndarray:
    """A row with a blank group is in a group by itself."""
    names = pl.Series([None if own != own else own for own in groups], strict=False).cast(pl.String)
    codes = names.str.strip_chars().replace("", None).rank("dense").fill_null(0).to_numpy()
    return np.where(codes > 0, codes, len(codes) + 1 + np.arange(len(codes)))


def hidden_together(problem: Problem, groups: np.ndarray | None) -> np.ndarray:
    """A number for each labelled row, shared by copies and within each of the user's groups."""
    count = len(problem.labelled)
    keys = [_copies(problem)] + ([] if groups is None else [groups[problem.labelled]])
    members = sparse.hstack([sparse.csr_array((np.ones(count), (np.arange(count), key))) for key in keys])
    return connected_components(sparse.block_array([[None, members], [members.T, None]]))[1][:count]


def _copies(problem: Problem) -> np.ndarray:
    """A number shared by labelled rows with identical features."""
    alone = np.arange(len(problem.labelled))
    if problem.features is None:
        return alone
    prints = fingerprints(problem.features.matrix)
    # With a handful of possible rows, equal ones are no copies, and the unlabelled rows repeat them too.
    if len(np.unique(prints)) <= FEW_PATTERNS:
        return alone
    own = prints[problem.labelled]
    return np.where(own != 0, np.unique(own, return_inverse=True)[1], len(alone) + alone)
