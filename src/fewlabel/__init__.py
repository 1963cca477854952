"""Label every row from a few labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fewlabel.errors import InputError

if TYPE_CHECKING:
    from fewlabel.classifier import Classifier
    from fewlabel.data.partitions import Partitions
    from fewlabel.graph import Graph
    from fewlabel.runtime.checkpoints import checkpoints
    from fewlabel.runtime.cluster import on_ray
    from fewlabel.runtime.progress import show_progress
    from fewlabel.session import Session

__all__ = [
    "Classifier",
    "Graph",
    "InputError",
    "Partitions",
    "Session",
    "checkpoints",
    "on_ray",
    "show_progress",
]

# These load on first use, because PyTorch and scikit-learn take seconds to import.
_HOMES = {
    "Classifier": "fewlabel.classifier",
    "Graph": "fewlabel.graph",
    "Partitions": "fewlabel.data.partitions",
    "Session": "fewlabel.session",
    "checkpoints": "fewlabel.runtime.checkpoints",
    "on_ray": "fewlabel.runtime.cluster",
    "show_progress": "fewlabel.runtime.progress",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabel' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
