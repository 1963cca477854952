"""Every form of X that users pass becomes a Polars frame, a NumPy array or a CSR array."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.columns.column_names import named_safely, safe_name
from fewlabel.data.features import Matrix
from fewlabel.errors import InputError

type Rows = pl.DataFrame | Matrix


def count_rows(X: Any) -> int:
    if isinstance(X, str | bytes | os.PathLike):
        raise InputError("X must hold one item a row. Put a single text or image in a list.")
    if isinstance(X, list | tuple) or (_is_arrow(X) and hasattr(X, "__len__")):
        return len(X)
    shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
    if not shape:
        raise InputError(f"X must be an array, a data frame or a list, not {type(X).__name__}.")
    return int(shape[0])


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def column_names(frame: Any) -> list[Any]:
    """The `columns` of a PyArrow table are its arrays."""
    return list(frame.column_names if _is_arrow(frame) else frame.columns)


def as_rows(X: Any) -> Rows:
    """Texts and images become a frame of one column. Arrays are 2-D, or 4-D for pixels."""
    if count_rows(X) == 0:
        raise InputError("X has no rows: found 0 sample(s) while a minimum of 1 is required.")
    if isinstance(X, pl.DataFrame):
        return named_safely(X)
    if is_frame(X):
        return _from_arrow(X) if _is_arrow(X) else _from_pandas(X)
    if sparse.issparse(X):
        return sparse.csr_array(_checked(X))
    if isinstance(X, np.memmap) and X.ndim == 2 and X.dtype.kind in "fiu" and X.size:
        return np.asarray(X)  # Converting its type would read it all into memory.
    items = X.to_pylist() if _is_arrow(X) else X.to_list() if hasattr(X, "to_list") else X
    if isinstance(items, list | tuple) and (
        any(map(_is_text_or_image, items[:1000])) or all(item is None for item in items)
    ):
        return pl.DataFrame([_series("input", items)])
    array = np.asarray(items, dtype=object if isinstance(items, list | tuple) else None)
    if array.dtype.kind in "OTU" and any(map(_is_text_or_image, array[:1000].flat)):
        columns = array.reshape(len(array), -1).T
        return pl.DataFrame([_series(f"x{i}", column.tolist()) for i, column in enumerate(columns)])
    if array.ndim > 2 and array.dtype == np.uint8:
        return pl.DataFrame([pl.Series("input", list(array), dtype=pl.Object)])
    array = _checked(items if isinstance(items, list | tuple) else array)
    return array[:, None] if array.ndim == 3 else array


def _checked(X: Any) -> Matrix:
    if (
        X.__class__ in (np.ndarray, sparse.csr_array)
        and X.dtype.kind in "biuf"
        and X.ndim > 1
        and 0 not in X.shape
    ):
        return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)
    from sklearn.utils import check_array  # It takes a second to import.

    try:
        return check_array(
            X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False, allow_nd=True
        )
    except ValueError as error:
        raise InputError(str(error)) from error


def _is_text_or_image(item: Any) -> bool:
    if isinstance(item, np.ndarray):
        return item.ndim > 1 and item.dtype == np.uint8
    if isinstance(item, dict):
        return "bytes" in item
    return isinstance(item, str | bytes | os.PathLike) or hasattr(item, "getpixel")


def _is_arrow(X: Any) -> bool:
    return type(X).__module__.startswith("pyarrow.")


def _safe_names(frame: Any) -> list[str]:
    names = [safe_name(str(name)) for name in column_names(frame)]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Two columns are called {repeated!r}. Rename one.")
    return names


def _from_arrow(table: Any) -> pl.DataFrame:
    return pl.DataFrame(table.rename_columns(_safe_names(table)))


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Polars' own conversion needs PyArrow, and refuses columns of mixed types or of images."""
    columns = []
    for name, (_, column) in zip(_safe_names(frame), frame.items(), strict=True):
        if column.dtype.kind in "iufb":
            columns.append(pl.Series(name, column.to_numpy(np.float64, na_value=np.nan)))
            continue
        series = _series(name, column.astype(object).where(column.notna(), None).tolist())
        columns.append(series.cast(pl.String).cast(pl.Categorical) if column.dtype == "category" else series)
    return pl.DataFrame(columns)


def _series(name: str, items: Sequence[Any]) -> pl.Series:
    cells = [_cell(item) for item in items]
    first = next((cell for cell in cells if cell is not None), None)
    if _is_text_or_image(first) and not isinstance(first, str | bytes):
        return pl.Series(name, cells, dtype=pl.Object)
    if isinstance(first, np.ndarray | list | tuple):
        cells = [None if cell is None else np.asarray(cell).tolist() for cell in cells]
    # Not strict: numbers among texts become text, and are parsed again with the column.
    series = pl.Series(name, cells, strict=False)
    # What Polars has no type for, such as pandas' intervals, is known by its text.
    return pl.Series(name, [cell and str(cell) for cell in cells]) if series.dtype == pl.Object else series


def _cell(item: Any) -> Any:
    if isinstance(item, os.PathLike):
        return os.fspath(item)
    return None if isinstance(item, float) and item != item else item
