"""A first weight for each column that needs no labels."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from fewlabel.data.features import Matrix, source_column

FLOOR = 0.05
MOST_ROWS, MOST_COLUMNS = 20_000, 2_000


def screen_columns(points: Matrix, names: Sequence[str] = ()) -> np.ndarray | None:
    """1 for a column that the others predict better than chance, `FLOOR` for one that they do not.

    Columns that each say something about the class also say something about each other, and all
    rows can show that. None where it cannot be told, or where it sets no columns apart.
    """
    if not isinstance(points, np.ndarray) or not 2 < points.shape[1] <= min(MOST_COLUMNS, len(points) / 3):
        return None
    sample = points[:: len(points) // MOST_ROWS + 1].astype(np.float64)
    rows, columns = sample.shape
    sample = (sample - sample.mean(axis=0)) / np.maximum(sample.std(axis=0), 1e-12)
    correlation = sample.T @ sample / rows
    np.fill_diagonal(correlation, 1 + 1e-6)
    precision, explained = np.linalg.inv(correlation), np.empty(columns)
    # The one-hot columns of a category must not vouch for each other.
    sources = np.array([source_column(name) for name in names] or range(columns))
    for source in np.unique(sources):
        own = sources == source
        explained[own] = 1 - np.diag(np.linalg.inv(precision[np.ix_(own, own)]))
    # For an independent column, R^2 follows a beta distribution with this mean and spread.
    chance = (columns - 1) / (rows - 1)
    spread = np.sqrt(2 * chance * (1 - chance) / (rows + 1))
    related = expit(2 * ((explained - chance) / spread - 3))
    if related.min() > 0.5 or np.sum(related > 0.5) < 3:
        return None
    return (FLOOR + (1 - FLOOR) * related).astype(np.float32)
