"""NumPy files. Their rows are known by position, from 0."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.features import Matrix
from fewlabel.data.files.table import Table, numbered
from fewlabel.data.files.unpack import check_archive
from fewlabel.errors import InputError


def read_arrays(path: Path) -> Table:
    """The features go in `array`; any other array with a value a row, such as labels, is a column."""
    check_archive(path)
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return _table(path, {"x": loaded})
    with loaded:
        return _table(path, {"x": sparse.load_npz(path)} if "format" in loaded else dict(loaded))


def _table(path: Path, arrays: dict[str, Matrix]) -> Table:
    matrices = [name for name, array in arrays.items() if array.ndim > 1]
    chosen = [name for name in matrices if name.lower() in ("x", "features")] or matrices
    if len(chosen) != 1:
        raise InputError(f"{path.name} should hold one array of rows x features, or one that is called x.")
    features = arrays[chosen[0]]
    if sparse.issparse(features):
        if hasattr(features, "check_format"):
            features.check_format(full_check=True)
        features = sparse.csr_array(features)
    rows = features.shape[0]
    columns = {"row": np.arange(rows)} | {name: a for name, a in arrays.items() if a.shape == (rows,)}
    return replace(
        numbered(path, pl.DataFrame(columns)), array=features, id="id" if "id" in columns else "row"
    )
