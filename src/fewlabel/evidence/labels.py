"""Users' labels, of any type and spelling, as class codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.data.label_lists import SEVERAL_LABELS, joined_labels
from fewlabel.data.label_spellings import class_key, class_keys, finder
from fewlabel.data.limits import MAX_CLASSES, check_limit
from fewlabel.errors import InputError

UNLABELLED = -1
FEWEST_MEASURED = 20


@dataclass(frozen=True, eq=False)
class Labels:
    """`codes` index the sorted `classes`, with -1 for no label. `merged` maps a spelling to its class."""

    classes: np.ndarray
    codes: np.ndarray
    merged: dict[str, str]

    def code(self, y: Any, unknown: int | None = None) -> np.ndarray:
        """Code other labels by these classes. Any other class is an error, or gets the code `unknown`."""
        values, places = _values(y, minus_one_is_class=bool({-1, "-1"} & set(self.classes.tolist())))
        return _code(values, self.classes.tolist(), unknown)[places]

    def with_class(self, name: Any) -> Labels:
        """With one more, which no row has. It comes last."""
        return replace(self, classes=_as_array([*self.classes.tolist(), name], like=None))

    def require_two_classes(self) -> None:
        if not len(self.classes):
            raise InputError("No row has a label. Label at least one row of each class.")
        if len(self.classes) == 1:
            raise InputError(
                f"Only one class is labelled ({self.classes[0]}). Label a row of another class too."
            )

    def refuse_measurements(self) -> None:
        """Classes are numbered from about 0, or sparsely. Ages and years fill a run far from it."""
        names, counts = list(map(str, self.classes)), np.bincount(self.codes[self.codes >= 0])
        if len(names) < FEWEST_MEASURED or not np.ptp(counts):
            return
        if not all(re.fullmatch(r"[1-9]\d{1,14}(\.0)?", name) for name in names):
            return
        values = np.sort(np.array(names, float))
        if np.median(np.diff(values)) == 1:
            raise InputError(
                f"Unknown label type: the target looks continuous, with {len(values):,} whole numbers from "
                f"{values[0]:.0f} to {values[-1]:.0f}. Labels must be classes: group the values or, if they "
                "are classes, put a letter before each."
            )


def encode_labels(y: Any, rows: int | None = None) -> Labels:
    """`rows` counts the table's rows, if y leaves some unlabelled ones out."""
    values, places = _values(y)
    counts = Counter[Any]()
    for value, count in zip(values, np.bincount(places).tolist(), strict=True):
        counts[value] += count
    del counts[None]
    _check_classes(counts, rows or len(places))
    keys, spellings = class_keys(counts), defaultdict(list)
    for value, _ in counts.most_common():
        spellings[keys[value]].append(value)
    names = {key: _name(key, own) for key, own in spellings.items()}
    merged = {own: names[keys[own]] for own in counts if own != names[keys[own]]}
    classes = sorted(names.values(), key=lambda name: (isinstance(name, str), name))
    return Labels(_as_array(classes, like=y), _code(values, classes)[places], merged)


def _name(key: Hashable, spellings: list[Any]) -> Any:
    """The commonest spelling, which comes first; but a whole number keeps its plain form if it has one."""
    if not isinstance(key, str):
        return spellings[0]
    return key if key in spellings and re.fullmatch(r"-?\d+", key) else spellings[0].strip()


def likely_slips(labels: Labels) -> dict[str, str]:
    """Each class with a single label that is spelled nearly like a commoner one, and that one.

    Also words that stayed apart although they differ only in case.
    """
    counts, names = np.bincount(labels.codes[labels.codes >= 0]), list(map(str, labels.classes))
    # Names that differ in a number, such as "level 1" and "level 2", are meant to.
    common = defaultdict(list)
    for code in np.flatnonzero(counts > 1):
        common[re.sub(r"\D", "", names[code])].append(names[code])
    words = {name.casefold(): name for name in names if len(name) > 4}
    twins = {name: like for name in names if (like := words.get(name.casefold(), name)) != name}
    return twins | {
        name: like
        for name in (names[code] for code in np.flatnonzero(counts == 1)[:100])
        for like in get_close_matches(name, common[re.sub(r"\D", "", name)], n=1, cutoff=0.85)
    }


def _values(y: Any, minus_one_is_class: bool = False) -> tuple[list[Any], np.ndarray]:
    """The Python values in y, with None for no label; and each row's place among them."""
    if y is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise InputError(f"y is a sparse matrix: {SEVERAL_LABELS}")
    # A series keeps its whole numbers beside blanks only as a list.
    values = y.to_list() if hasattr(y, "to_list") else y
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported: labels must be names or whole numbers.")
    if array.ndim == 0:
        raise InputError(f"y must hold a label or a blank for each row, not the single value {y!r}.")
    if array.ndim > 1 and array.shape[1:] != (1,):
        raise InputError(f"y has shape {array.shape}: {SEVERAL_LABELS}")
    if array.ndim > 1:
        from sklearn.utils import column_or_1d

        array = column_or_1d(array, warn=True)
    values, places = _distinct(array)
    values = [value if value is None else _plain(value) for value in values]
    if None in values or minus_one_is_class:
        return values, places
    # Without blanks, -1 marks them as in scikit-learn. NumPy makes it text beside class names.
    marker = {"U": "-1", "T": "-1", "S": b"-1"}.get(array.dtype.kind, -1)
    return [None if value == marker else value for value in values], places


def _distinct(array: np.ndarray) -> tuple[list[Any], np.ndarray]:
    if array.dtype.kind in "iufb":
        values = np.unique(array)
        return values.tolist(), values.searchsorted(array)
    cells = array.tolist()
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(cells))}
    except TypeError:  # A list of labels, which `_plain` will name.
        return cells, np.arange(len(cells))
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | bytes):
        return value if value.strip() else None
    if isinstance(value, list | set | np.ndarray) and len(value) < 2:
        return _plain(next(iter(value), None))
    if isinstance(value, list | tuple | set | dict | np.ndarray):
        raise InputError(f"A row has the labels {value!r}: {SEVERAL_LABELS}")
    return None if type(value).__name__ == "NAType" or value != value else value


def _check_classes(counts: Counter[Any], rows: int) -> None:
    fractions: list[Any] = [v for v in counts if isinstance(v, float) and not v.is_integer()]
    if len(counts) >= 5 and 2 * len(counts) > counts.total():
        # Text such as 1.5 can name a class, so it counts as a measurement only where values rarely repeat.
        written = [v for v in counts if isinstance(v, str) and re.fullmatch(r"\s*-?\d*[.,]\d*[1-9]\d*\s*", v)]
        fractions += written if 2 * len(written) > len(counts) else []
    if fractions or len(counts) > max(50, rows / 2):
        example = (fractions or list(counts))[0]
        raise InputError(
            f"Unknown label type: the target looks continuous, with {len(counts):,} different values such as "
            f"{example!r:.40}. Labels must be classes: group the values, or choose another column."
        )
    check_limit(len(counts), MAX_CLASSES, "classes")
    if joined := joined_labels([value for value in counts if isinstance(value, str)], class_key):
        raise InputError(
            f"A row has the labels {joined!r:.60}: {SEVERAL_LABELS} "
            "If that is one class, join its words with _."
        )


def _as_array(classes: list[Any], like: Any) -> np.ndarray:
    if isinstance(like, np.ndarray) and like.dtype != object:
        return np.array(classes, dtype=like.dtype)
    types = {type(name) for name in classes}
    return np.array(classes, dtype=None if len(types) == 1 or types == {int, float} else object)


def _code(values: list[Any], classes: list[Any], unknown: int | None = None) -> np.ndarray:
    find = finder({name: code for code, name in enumerate(classes)} | {None: UNLABELLED})
    codes = {value: find(value, unknown) for value in dict.fromkeys(values)}
    for value, code in codes.items():
        if code is None:
            raise InputError(f"No labelled row has the class {value!r}. Label at least one row with it.")
    return np.array([codes[value] for value in values], dtype=np.int64)
