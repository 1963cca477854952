"""Target leakage: columns that came with the labels, and so tell nothing about the other rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import scipy

from fewlabel.data.label_spellings import class_key

ONLY_LABELLED, REPEATS_LABELS = "filled almost only on labelled rows", "it repeats the given labels"
SAMPLE, LEAST_MATCH, FEW_COLUMNS = 500, 0.98, 100
# Flags and counts are spelled as such classes are, so it takes many labels to rule out a real one.
FEWEST_NAMES, FEWEST_NUMBERS = 4, 30
PLAIN_WORDS = {"true", "false", "yes", "no", "y", "n", "t", "f"}


@dataclass(frozen=True, eq=False)
class Given:
    """The rows that have a label, and the label of each."""

    rows: np.ndarray
    labels: np.ndarray


def find_leaks(table: pl.DataFrame | np.ndarray, given: Given) -> dict[int, str]:
    """The reason for each such column, by its position. A few rows pick out the columns to check in full."""
    rng, size = np.random.default_rng(0), len(table)
    others = np.setdiff1d(
        rng.choice(size, min(size, 20 * SAMPLE), replace=False), given.rows, assume_unique=True
    )
    if not len(others):
        return {}
    some = rng.permutation(len(given.rows))[:SAMPLE]
    labelled, unlabelled = _keys(table[given.rows[some]]), _keys(table[others[:SAMPLE]])
    # A value that nearly all rows have is also their median.
    usual = np.sort(unlabelled, axis=0)[len(unlabelled) // 2]
    filled = (labelled != usual).sum(axis=0)
    unusual = 10 * (unlabelled != usual).mean(axis=0) < filled / len(some)
    # Among many columns, as of words, some are rare ones whose few rows happen to have labels.
    unusual &= filled / len(some) >= (0.1 if table.shape[1] <= FEW_COLUMNS else 0.5)
    leaks = {
        place: ONLY_LABELLED
        for place in np.flatnonzero(unusual & (filled > 2)).tolist()
        if _on_labelled_rows(_keys(table[:, [place]])[:, 0] != usual[place], given.rows, table.shape[1])
    }
    _, firsts, codes = np.unique(given.labels[some].astype(str), return_index=True, return_inverse=True)
    by_class = (labelled == labelled[firsts][codes]).mean(axis=0) >= LEAST_MATCH
    for place in np.flatnonzero(by_class & (labelled != labelled[0]).any(axis=0)).tolist():
        cells = table[:, place]
        if _repeats(cells[given.rows[some]], given.labels[some], cells[others[:SAMPLE]]):
            leaks[place] = REPEATS_LABELS
    return leaks


def _keys(rows: pl.DataFrame | np.ndarray) -> np.ndarray:
    """Numbers that are equal where the cells are, blank ones included."""
    if isinstance(rows, np.ndarray):
        return np.nan_to_num(rows.astype(float), nan=np.inf)
    return rows.select(pl.all().hash()).to_numpy()


def _on_labelled_rows(filled: np.ndarray, rows: np.ndarray, columns: int) -> bool:
    """By more than chance, among so many columns. A real but rare value has most of its rows elsewhere."""
    own, total = int(filled[rows].sum()), int(filled.sum())
    return (
        own >= 0.8 * total and scipy.special.bdtrc(own - 1, total, len(rows) / len(filled)) < 1e-3 / columns
    )


def _repeats(cells: pl.Series | np.ndarray, labels: np.ndarray, elsewhere: pl.Series | np.ndarray) -> bool:
    """As an earlier prediction does, or a class's probability, which is 0 or 1 only where it was given."""
    spelled, wanted, rest = (
        np.array([class_key(str(cell)) for cell in own]) for own in (cells, labels, elsewhere)
    )
    if len(labels) < FEWEST_NAMES:
        return False
    if np.isin(spelled, ["0", "1"]).all() and np.char.startswith(rest, "0.").mean() > 0.5:
        return True
    plain = all(name in PLAIN_WORDS or name.lstrip("-").isdigit() for name in wanted)
    return bool((spelled == wanted).mean() >= LEAST_MATCH) and (not plain or len(labels) >= FEWEST_NUMBERS)
