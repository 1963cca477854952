"""Probabilities for new rows, from a fitted encoder and predictor."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from fewlabel.data.encoder import Encoder
from fewlabel.data.features import Oddity, summed
from fewlabel.data.inputs import count_rows
from fewlabel.data.partitions import Partitions
from fewlabel.graph import Graph
from fewlabel.methods.base import Predictor
from fewlabel.methods.outside import padded
from fewlabel.partitioned import encode_partitions
from fewlabel.running.tasks import run_each, run_over, slices

BATCH_ROWS = 50_000


def predict_rows(
    encoder: Encoder | None, predictor: Predictor, X: Any, links: Graph | None, fitted: int, device: str
) -> tuple[np.ndarray, np.ndarray, tuple[Oddity, ...]]:
    """The probabilities, which rows are blank, and the cells that gave no feature.

    With `links`, the results cover every node past the `fitted` ones.
    """
    task = partial(_predict_batch, encoder, predictor, links, fitted, device)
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
    probabilities, blank, oddities = zip(*results, strict=True)
    return np.concatenate(probabilities), np.concatenate(blank), summed(chain(*oddities))


def _predict_batch(
    encoder: Encoder | None, predictor: Predictor, links: Graph | None, fitted: int, device: str, X: Any
) -> tuple[np.ndarray, np.ndarray, tuple[Oddity, ...]]:
    if encoder is None:
        probabilities = predictor.predict(None, links, device)
        return probabilities, np.ones(len(probabilities), bool), ()
    features = (
        encode_partitions(encoder, X, device) if isinstance(X, Partitions) else encoder.encode(X, device)
    )
    features = features if links is None else padded(features, links, fitted)
    return predictor.predict(features, links, device), features.blank, features.oddities
