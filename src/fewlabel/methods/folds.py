"""Splitting labels into folds."""

import numpy as np


def deal_folds(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A fold for each label, dealt round the table class by class so that every fold gets its share."""
    folds = np.empty(len(codes), np.int64)
    folds[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % count
    return folds
