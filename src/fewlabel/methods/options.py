"""A method's options under scikit-learn's names, such as `rule__alpha`. Setting one makes a copy."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from fewlabel.errors import InputError


def options_of(method: Any) -> dict[str, Any]:
    if not is_dataclass(method) or isinstance(method, type):
        return {}
    own = {field.name: getattr(method, field.name) for field in fields(method) if field.init}
    return own | {
        f"{name}__{key}": inner for name, value in own.items() for key, inner in options_of(value).items()
    }


def with_options(method: Any, options: Mapping[str, Any]) -> Any:
    # A part is replaced before any of its own options is set.
    for key in sorted(options, key=len):
        known, (name, _, rest) = options_of(method), key.partition("__")
        if key not in known:
            raise InputError(
                f"{type(method).__name__} has no option {key!r}. It has: {', '.join(known) or 'none'}."
            )
        method = replace(
            method, **{name: with_options(known[name], {rest: options[key]}) if rest else options[key]}
        )
    return method
