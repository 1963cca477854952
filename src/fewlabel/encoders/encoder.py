"""The one door from users' X to encoded features, for fitted rows and for new ones."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.columns.column_names import named_safely
from fewlabel.data.columns.guess import guess_type
from fewlabel.data.columns.leaks import ONLY_LABELLED, REPEATS_LABELS, find_leaks
from fewlabel.data.columns.readings import Reading
from fewlabel.data.features import Block, Features, Matrix, dense
from fewlabel.data.limits import MAX_COLUMNS, check_limit
from fewlabel.encoders.containers import Rows, as_rows, column_names, is_frame
from fewlabel.encoders.numbers import NumberScaler, check_finite, fit_numbers
from fewlabel.encoders.table import EncoderOptions, TableEncoder, fit_table
from fewlabel.errors import InputError


@dataclass(frozen=True, eq=False)
class Encoder:
    """`shape` is that of one input row. `fitted` is None where X passes through: sparse, or pixels."""

    shape: tuple[int, ...]
    names: tuple[str, ...] | None
    readings: tuple[Reading, ...]
    fitted: TableEncoder | NumberScaler | None

    @property
    def n_inputs(self) -> int:
        return int(np.prod(self.shape))

    def encode(self, X: Any, device: str = "cpu") -> Features:
        rows = as_rows(X)
        if isinstance(self.fitted, TableEncoder):
            frame = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(dense(rows), orient="row")
            # Frames are matched by name where they can be; anything else by position.
            if not (is_frame(X) and self.names):
                self._check_shape(frame)
                frame = pl.DataFrame([c.alias(r.name) for c, r in zip(frame, self.readings, strict=True)])
            return self.fitted.encode(frame, device)
        self._check_shape(rows)
        if isinstance(rows, pl.DataFrame):
            if not all(dtype.is_numeric() or dtype == pl.Boolean for dtype in rows.dtypes):
                raise InputError(
                    "The model was fitted on an array of numbers, so new rows must be numbers too."
                )
            rows = rows.cast(pl.Float64).to_numpy()
        block = self.fitted.encode(dense(rows), self.fitted.names) if self.fitted else _pass_through(rows)
        return Features((block,))

    def without_rare(self) -> Encoder:
        """Blind to the words and categories that too few rows have, which a model must not hold."""
        if not isinstance(self.fitted, TableEncoder):
            return replace(self, fitted=self.fitted and self.fitted.without_rare())
        table = self.fitted.without_rare()
        return replace(self, readings=table.readings, fitted=table)

    @property
    def leaks_in_words(self) -> tuple[str, ...]:
        leaks = (own for own in self.readings if own.note in (ONLY_LABELLED, REPEATS_LABELS))
        return tuple(
            f"Left out {own.name!r:.100} ({own.note}). A column's type overrides that." for own in leaks
        )

    @property
    def rare_features(self) -> set[str | None]:
        return self.fitted.rare_features if isinstance(self.fitted, TableEncoder) else set()

    def _check_shape(self, rows: Rows) -> None:
        if rows.shape[1:] != self.shape:
            given, fitted = (" x ".join(map(str, shape)) for shape in (rows.shape[1:], self.shape))
            raise InputError(
                f"X has {given} features, but Classifier is expecting {fitted} features as input."
            )


def fit_encoder(X: Any, options: EncoderOptions) -> tuple[Encoder, Features | None]:
    """The encoder and X's features, which are None where no usable column remains."""
    rows = as_rows(X)
    if isinstance(rows, pl.DataFrame):
        return _fit_frame(X, rows, options)
    if sparse.issparse(rows) and _has_large_offset(rows):
        rows = dense(rows)
    if sparse.issparse(rows) or rows.ndim > 2:
        return Encoder(rows.shape[1:], None, (), None), Features((_pass_through(rows),))
    names = tuple(f"x{i}" for i in range(rows.shape[1]))
    if options.column_types or (options.given and find_leaks(rows, options.given)):
        return _fit_frame(X, pl.DataFrame(rows, schema=names, orient="row"), options)
    # Points along a line look like row numbers, but an array of nothing else is meant as features.
    scaler, reasons = fit_numbers(rows, names, never_ids=(), may_be_all_ids=False)
    readings = tuple(Reading(n, "ignore" if n in reasons else "number", reasons.get(n, "")) for n in names)
    features = Features((scaler.encode(rows, names),)) if len(scaler.kept) else None
    return Encoder(rows.shape[1:], None, readings, scaler), features


def fit_without_encoding(frame: pl.DataFrame, options: EncoderOptions) -> Encoder | None:
    """None where no usable column remains."""
    table = fit_table(named_safely(frame), options)[0]
    usable = len(table.numbers.kept) or table.parts
    return Encoder((frame.width,), tuple(frame.columns), table.readings, table) if usable else None


def _fit_frame(X: Any, frame: pl.DataFrame, options: EncoderOptions) -> tuple[Encoder, Features | None]:
    check_limit(frame.width, MAX_COLUMNS, "columns")
    if not frame.width:
        return Encoder((0,), None, (), None), None
    is_list = not is_frame(X) and frame.dtypes == [pl.String]
    # Texts that are all blank or all the same stay out, as such a column of a table does.
    varied = is_list and frame.to_series().str.strip_chars().fill_null("").n_unique() > 1
    if varied and not options.column_types and guess_type(frame.to_series())[0] != "image":
        options = replace(options, column_types={frame.columns[0]: "text"})
    table, encode = fit_table(frame, options)
    blocks = encode()
    named = is_frame(X) and all(isinstance(name, str) for name in column_names(X))
    encoder = Encoder((frame.width,), tuple(column_names(X)) if named else None, table.readings, table)
    return encoder, Features(tuple(blocks)) if blocks else None


def _has_large_offset(values: sparse.csr_array) -> bool:
    """Whether a column, such as one of timestamps, must be centred before it is cut to single precision."""
    full = values[:, np.flatnonzero(np.bincount(values.indices) == values.shape[0])].toarray()
    spans = np.ptp(full, axis=0)
    return bool(((spans > 0) & (spans < 1e-5 * np.abs(full[0]))).any())


def _pass_through(values: Matrix) -> Block:
    if values.ndim > 4:
        raise InputError(f"X has {values.ndim} dimensions. Images are rows x channels x height x width.")
    values = values.astype(np.float32, copy=False)
    if values.ndim == 2:
        values = sparse.csr_array(values, copy=True)  # The head is built later, and X may change by then.
    cells = values.data if sparse.issparse(values) else values
    if not np.isfinite(cells).all():
        check_finite(values)
        values = values.copy()
        np.nan_to_num(values.data if sparse.issparse(values) else values, copy=False)
    return Block("sparse", "columns", values) if values.ndim == 2 else Block("pixels", "images", values)
