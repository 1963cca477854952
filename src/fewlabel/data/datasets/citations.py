"""Cora, Citeseer and Pubmed with the public split of Yang, Cohen and Salakhutdinov (2016)."""

import pickle
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from fewlabel.data.datasets.download import Folder, fetch
from fewlabel.errors import InputError

PUBLISHER = "https://github.com/kimiyoung/planetoid/raw/master/data/"
NAMES = ("cora", "citeseer", "pubmed")
VALIDATION_ROWS = 500


@dataclass(frozen=True, eq=False)
class Citations:
    """`y` is -1 where the source has no label. `edges` has each pair once. The splits are row positions."""

    x: sparse.csr_array
    y: np.ndarray
    edges: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def load_citations(name: str, folder: Folder = None) -> Citations:
    """Read the publisher's `ind.NAME.*` files from `folder`, or else download them."""
    if name not in NAMES:
        raise InputError(f"Unknown data set {name!r}; choose from {', '.join(NAMES)}.")
    parts = ("allx", "tx", "ally", "ty", "y", "graph")
    part = {own: _unpickle(fetch(f"ind.{name}.{own}", PUBLISHER, folder)) for own in parts}
    test = np.loadtxt(fetch(f"ind.{name}.test.index", PUBLISHER, folder), dtype=np.int64)

    # Test rows are stored in the order of the index, which skips some nodes of Citeseer.
    nodes, size = np.concatenate([np.arange(len(part["ally"])), test]), test.max() + 1
    stored = sparse.vstack([part["allx"].matrix(), part["tx"].matrix()], format="coo")
    x = sparse.csr_array((stored.data, (nodes[stored.row], stored.col)), (size, stored.shape[1]), np.float32)
    y = np.full(size, -1)
    y[nodes] = np.vstack([part["ally"], part["ty"]]).argmax(axis=1)
    pairs = np.array([sorted((a, b)) for a, others in part["graph"].items() for b in others if a != b])
    train = np.arange(len(part["y"]))
    return Citations(
        x, y, np.unique(pairs, axis=0), train, len(train) + np.arange(VALIDATION_ROWS), np.sort(test)
    )


class _StoredMatrix:
    """Takes the state of a pickled CSR matrix, so that its indices can be checked before SciPy uses them."""

    def matrix(self) -> sparse.csr_array:
        state = vars(self)
        matrix = sparse.csr_array((state["data"], state["indices"], state["indptr"]), state["_shape"])
        matrix.check_format(full_check=True)
        return matrix


class _ArraysOnly(pickle.Unpickler):
    """A pickle can call anything that it names, so it may name only what these files are made of."""

    ALLOWED: ClassVar[dict[tuple[str, str], Any]] = {
        ("numpy", "dtype"): np.dtype,
        ("numpy", "ndarray"): "ndarray",  # Only ever an argument; called, it could forge objects from bytes.
        ("numpy.core.multiarray", "_reconstruct"): lambda kind, shape, dtype: np.empty(0),
        ("scipy.sparse.csr", "csr_matrix"): _StoredMatrix,
        ("collections", "defaultdict"): defaultdict,
        ("__builtin__", "list"): list,
    }

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self.ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not an array type")
        return self.ALLOWED[module, name]


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return _ArraysOnly(file, encoding="latin1").load()
        except (pickle.UnpicklingError, EOFError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not the publisher's file: {error}.") from error
