"""Cells that hold several labels, or one in a list."""

import ast
import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

SEVERAL_LABELS = "several labels a row are not supported. Give each row one label, or run once for each."
MOST_LIST_CHARACTERS = 10_000
_ITEM = r"""(?:'[^']*'|"[^"]*")"""
# Class names rarely hold the first signs, and often the second.
_SURE_SIGNS, _OTHER_SIGNS = r"[;|\n\t\u3001\uff0c\uff1b]|[,#](?=[^\s\d])", r"[,#+&]|(?<!\d)/| and "


def listed(value: Any) -> list[Any] | None:
    """The items of a list, or of text that JSON, Python, NumPy, R, Postgres or fastText wrote for one."""
    if isinstance(value, str):
        value = _parsed(value.strip())
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        value = choices(value[0]) or value
    if isinstance(value, dict):  # Label Studio's choices, or spaCy's categories.
        ticked = all(isinstance(own, int | float) or own is None for own in value.values())
        value = (
            [name for name, own in value.items() if (own or 0) >= 0.5]
            if ticked and "rating" not in value
            else choices(value)
        )
    return [item for item in value if item is not None] if isinstance(value, list | tuple | set) else None


def choices(result: dict[str, Any]) -> list[Any] | None:
    """The labels in one of Label Studio's results: its choices, its paths in a taxonomy, or its rating."""
    if result.get("taxonomy"):
        return [" > ".join(map(str, path)) for path in result["taxonomy"]]
    return [str(result["rating"])] if result.get("rating") is not None else result.get("choices")


def _parsed(text: str) -> Any:
    if text.startswith("__label__"):
        return [word.removeprefix("__label__") for word in text.split() if word.startswith("__label__")]
    if not text.startswith(("[", "{", "(", "c(")) or len(text) > MOST_LIST_CHARACTERS:
        return None
    if re.fullmatch(rf"(?:\[|c\()\s*{_ITEM}(?:,?\s+{_ITEM})*\s*[\])]", text) and "\\" not in text:
        return [item[1:-1] for item in re.findall(_ITEM, text)]
    for parse in json.loads, ast.literal_eval:
        try:
            return parse(text)
        except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
            continue
    bare = re.fullmatch(r"\{([^{}:]*,[^{}:]*)\}|\[([^\[\]]*[^\W\d][^\[\]]*,[^\[\]]*)\]", text)
    return bare and [item.strip(' "') for item in (bare[1] or bare[2]).split(",")]


def joined_labels(values: Collection[str], key: Callable[[str], Any]) -> str | None:
    """A value that joins several labels, as the column's other values show; `key` evens out spellings."""
    lists = {value: items for value in values if (items := listed(value)) is not None}
    # Bins such as [10, 20] are each one class.
    if not all(len(own) == 2 and not isinstance(own[0], str) for own in lists.values()) or len(lists) < 2:
        for value in (value for value, items in lists.items() if len(items) > 1):
            return value
    values = [value for value in values if value not in lists]
    alone = set(map(key, values))
    for signs in _SURE_SIGNS, f"{_SURE_SIGNS}|{_OTHER_SIGNS}", r"\s":
        split = {value: [key(part) for part in re.split(signs, value) if part.strip()] for value in values}
        split = {value: parts for value, parts in split.items() if len(set(parts)) > 1}
        # In a path such as Sport|Golf, a part keeps its place. In a set of labels, it moves.
        places = Counter(part for part, _ in {(p, i) for own in split.values() for i, p in enumerate(own)})
        whole = [value for value, parts in split.items() if alone.issuperset(parts)]
        partly = [v for v, own in split.items() if any(part in alone or places[part] > 1 for part in own)]
        found = partly if signs == _SURE_SIGNS else whole
        if len(found) > (signs == r"\s"):
            return found[0]
    return None
