"""Which spellings of a label mean the same class, and which may mean no label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from fewlabel.data.columns.cells import MISSING_WORDS
from fewlabel.data.columns.spellings import case_folds

MARKERS = {*MISSING_WORDS, "-1", "unlabelled", "unlabeled"}


def class_keys(counts: Mapping[Any, int]) -> dict[Any, Hashable]:
    """As `class_key` for each label, but with the letter case that the labels show to matter."""
    cased = Counter[str]()
    for value, count in counts.items():
        if isinstance(value, str):
            cased[_cased_key(value)] += count
    folds = case_folds(cased)
    return {value: folds[_cased_key(value)] if isinstance(value, str) else value for value in counts}


def class_key(value: Hashable) -> Hashable:
    """What all spellings of a class share: `Spam` and `spam `, `top_up` and `top up`, or `1` and `1.0`."""
    return _cased_key(value).casefold() if isinstance(value, str) else value


def _cased_key(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = " ".join(re.sub("[\0\u200b\ufeff]", "", unicodedata.normalize("NFKC", value)).split())
    text = re.sub(r"(?<=[^\W\d_]{2})\.$", "", text)
    text = re.sub(r"(?<=[^\W\d_])[_-](?=[^\W\d_])", " ", text)
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", text)


def finder(meanings: Mapping[Any, Any]) -> Callable[[Any, Any], Any]:
    """Looks a label up by its spelling, and ignores its case only if that finds nothing."""
    cased = {_cased_key(label): meaning for label, meaning in meanings.items()}
    folded = {class_key(label): meaning for label, meaning in meanings.items()}
    return lambda label, default: cased.get(_cased_key(label), folded.get(class_key(label), default))


def as_typed(texts: Sequence[str | None], y: Sequence[Any]) -> list[Any]:
    """The label of y that each text means, since that may be a number. Other texts stay as they are."""
    find = finder({str(label): label for label in dict.fromkeys(y) if label is not None})
    meant = {text: find(text, text) for text in set(texts)}
    return [meant[text] for text in texts]
