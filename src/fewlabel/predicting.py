"""Probabilities for new rows, from a fitted encoder and predictor."""

from functools import partial
from typing import Any

import numpy as np

from fewlabel.data.encoder import Encoder
from fewlabel.data.inputs import count_rows
from fewlabel.data.partitions import Partitions
from fewlabel.graph import Graph
from fewlabel.methods.base import Predictor
from fewlabel.partitioned import encode_partitions
from fewlabel.running.tasks import run_each, run_over, slices

BATCH_ROWS = 50_000


def predict_rows(
    encoder: Encoder | None, predictor: Predictor, X: Any, links: Graph | None, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and which rows are blank."""
    task = partial(_predict_batch, encoder, predictor, links, device)
    # Linked rows depend on each other, so only rows without links can go in batches.
    if links is not None:
        return task(X)
    if isinstance(X, Partitions):
        results = run_over(task, X, "Predicting")
    elif count_rows(X) <= BATCH_ROWS:
        return task(X)
    else:
        rows = X.tocsr() if hasattr(X, "tocsr") else getattr(X, "iloc", X)
        results = run_each(task, [rows[part] for part in slices(count_rows(X), BATCH_ROWS)], "Predicting")
    probabilities, blank = zip(*results, strict=True)
    return np.concatenate(probabilities), np.concatenate(blank)


def _predict_batch(
    encoder: Encoder | None, predictor: Predictor, links: Graph | None, device: str, X: Any
) -> tuple[np.ndarray, np.ndarray]:
    if encoder is None:
        probabilities = predictor.predict(None, links, device)
        return probabilities, np.ones(len(probabilities), bool)
    features = (
        encode_partitions(encoder, X, device) if isinstance(X, Partitions) else encoder.encode(X, device)
    )
    return predictor.predict(features, links, device), features.blank
