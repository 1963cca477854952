"""Columns that name rows rather than describe them. In a file sorted by class, they would leak the answer."""

import re

import numpy as np

from fewlabel.data.columns.column_names import name_words

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|key|index|idx)|id[\W_].*|row[\W_]?(id|no|num|number)?|no\.?|nr|#"
    r"|unnamed: \d+|column 1|__index_level_\d+__)|.*[a-z](Id|ID)"
)
_MEASURE_NAME = re.compile(r"(?i).+[\W_]index")  # As in "body mass index".
_SERIAL_WORDS = {"number", "no", "nr", "num", "nummer", "serial", "seq", "sequence", "ref", "reference"}
_NUMBERED_THINGS = {
    "ticket",
    "order",
    "invoice",
    "case",
    "record",
    "account",
    "receipt",
    "transaction",
    "claim",
}
_QUANTITIES = {
    "tuition",
    "fee",
    "limit",
    "balance",
    "budget",
    "odometer",
    "mileage",
    "distance",
    "views",
    "time",
    "timestamp",
    "ts",
    "epoch",
    "date",
    "year",
    "age",
    "income",
    "salary",
    "price",
    "cost",
    "amount",
    "total",
    "count",
    "size",
    "weight",
    "score",
    "population",
    "revenue",
    "sales",
    "value",
}


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name.strip())) and not _MEASURE_NAME.fullmatch(name.strip())


def is_quantity(name: str) -> bool:
    return bool(_QUANTITIES & set(name_words(name)))


def numbered_columns(values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """Which columns of a numeric table are ids or row numbers."""
    head = np.sort(values[:256], axis=0)
    # Comparisons with NaN are false, so a blank cell does not rule a column out.
    numbered = ~(head > np.floor(head)).any(axis=0) & ((head[1:] == head[:-1]).sum(axis=0) <= len(head) // 10)
    for column in np.flatnonzero(numbered):
        present = values[~np.isnan(values[:, column]), column]
        numbered[column] = 2 * len(present) > len(values) and _numbers_rows(present, names[column])
    return numbered


def _numbers_rows(column: np.ndarray, name: str) -> bool:
    ordered = np.sort(column)
    if repeats := np.count_nonzero(np.diff(ordered) < 1):
        return is_id_name(name) and int(repeats) <= len(column) // 10
    rows, span = len(column), ordered[-1] - ordered[0] + 1
    counts_up = rows >= 8 and ordered[0] in (0, 1) and (np.diff(column) == 1).all()
    # Measurements this close together would repeat: the chance that none does is exp(-rows^2 / 2 span).
    return bool(is_id_name(name) or counts_up or rows**2 / (2 * span) >= 10 or _is_serial(column, name))


def _is_serial(column: np.ndarray, name: str) -> bool:
    """Whether different whole numbers were issued in turn, perhaps with gaps, rather than measured."""
    words = name_words(name) or [""]
    if words[-1] in _SERIAL_WORDS or (len(words) == 1 and words[0] in _NUMBERED_THINGS):
        return len(column) >= 8
    steps = np.diff(column) * np.sign(column[-1] - column[0])
    if len(column) < 20 or (steps < 0).mean() > 0.05 or is_quantity(name):
        return False
    # A file may be sorted by a measurement too, but that spans a wide range, in uneven steps. The largest
    # steps may be jumps between batches.
    usual = np.sort(steps)[: -1 - len(steps) // 50]
    return bool(usual.sum() < 0.5 * np.abs(column).min() or usual.std() < 0.62 * usual.mean())
