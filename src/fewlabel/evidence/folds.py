"""Splitting labels into folds."""

import numpy as np


def can_hide(codes: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """Which labels may be held out. A class's only label may not, since the class would go with it.

    Labels that share one of the `groups` are hidden together, so they count as one.
    """
    if groups is None:
        return np.bincount(codes)[codes] > 1
    groups_in_class = np.bincount(np.unique(np.column_stack([codes, groups]), axis=0)[:, 0])
    return ~np.isin(groups, groups[groups_in_class[codes] < 2])


def hidden_folds(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A fold from 1 for each label, or 0 for one that is never hidden."""
    spare, folds = can_hide(codes), np.zeros(len(codes), np.int64)
    if count:
        folds[spare] = 1 + deal_folds(codes[spare], count, rng)
    return folds


def deal_folds(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A stratified fold for each label."""
    folds = np.empty(len(codes), np.int64)
    folds[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % count
    return folds
