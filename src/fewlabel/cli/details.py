"""The columns that --details adds."""

import numpy as np
import polars as pl

from fewlabel.data.files.sheets import LOOKS_LIKE, PROBABILITY, RUNNER_UP
from fewlabel.model.decision import Labelled


def detail_count(classes: int) -> int:
    return classes + 2


def detail_columns(classes: np.ndarray, labelled: Labelled, suspects: pl.DataFrame | None) -> list[pl.Series]:
    """`suspects` are the given labels that look wrong, or None for new rows, which have no given labels."""
    names, probabilities = pl.Series(classes.tolist(), strict=False), labelled.probabilities
    rest = probabilities.copy()
    rest[np.arange(len(rest)), probabilities.argmax(axis=1)] = -1
    unsupported = np.flatnonzero(labelled.source == "unsupported")
    decided = np.flatnonzero(np.isin(labelled.source, ["given", "unsupported"]))
    columns = [names.gather(rest.argmax(axis=1)).scatter(decided, None).alias(RUNNER_UP)]
    if suspects is not None:
        blank = names.clear(len(rest)).alias(LOOKS_LIKE)
        columns.append(blank.scatter(suspects["row"], suspects["favoured"]) if len(suspects) else blank)
    return columns + [
        pl.Series(f"{PROBABILITY}{name}", own.round(4)).scatter(unsupported, None)
        for name, own in zip(classes.tolist(), probabilities.T, strict=True)
    ]
