"""Encoding a table that stays on disk. Only a sample of its rows is ever in one place."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.features import Features, Oddity, summed
from fewlabel.data.partitions import Partitions
from fewlabel.encoders.encoder import Encoder, EncoderOptions, fit_without_encoding
from fewlabel.encoders.memory_maps import allocate
from fewlabel.runtime.tasks import run_over

SAMPLE = 20_000


def fit_partitions(table: Partitions, options: EncoderOptions) -> tuple[Encoder | None, Features | None]:
    # With this many rows, a column of row numbers still shows itself by never repeating.
    share = max(SAMPLE, 5 * table.shape[0] ** 0.5) / table.shape[0]
    sample = pl.concat(run_over(partial(_some_rows, share), table, "Sampling rows"))
    encoder = fit_without_encoding(sample, replace(options, given=None))
    return encoder, None if encoder is None else encode_partitions(encoder, table, options.device)


def encode_partitions(encoder: Encoder, table: Partitions, device: str) -> Features:
    return _joined(run_over(partial(encoder.encode, device=device), table, "Encoding rows"), table.shape[0])


def _some_rows(share: float, rows: pl.DataFrame) -> pl.DataFrame:
    count = min(len(rows), int(np.ceil(share * len(rows))))
    return rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:count])]


def _joined(pieces: Iterable[Features], size: int) -> Features:
    """Dense blocks go to disk as they arrive, and texts are not kept."""
    start, dense, rest, oddities = 0, {}, [], list[Oddity]()
    for piece in pieces:
        for place, block in enumerate(piece.blocks):
            if isinstance(block.values, np.ndarray):
                if place not in dense:
                    dense[place] = allocate((size, *block.values.shape[1:]), on_disk=True)
                dense[place][start : start + len(piece)] = block.values
        rest.append(
            [
                replace(b, values=dense.get(place, b.values), texts=None)
                for place, b in enumerate(piece.blocks)
            ]
        )
        start, oddities = start + len(piece), [*oddities, *piece.oddities]
    return Features(
        tuple(
            replace(
                parts[0],
                values=dense[place]
                if place in dense
                else sparse.vstack([p.values for p in parts], format="csr"),
                missing=None if parts[0].missing is None else np.concatenate([p.missing for p in parts]),
            )
            for place, parts in enumerate(zip(*rest, strict=True))
        ),
        summed(oddities),
    )
