"""Label every row from a few labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewlabel.errors import InputError

if TYPE_CHECKING:
    from fewlabel.classifier import Classifier
    from fewlabel.graph import Graph

__all__ = ["Classifier", "Graph", "InputError"]

# These load on first use, because PyTorch and scikit-learn take seconds to import.
_HOMES = {"Classifier": "fewlabel.classifier", "Graph": "fewlabel.graph"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
