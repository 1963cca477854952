"""The methods. Each is a frozen dataclass of options with `fit(problem, seed) -> Fit`."""

from pkgutil import resolve_name
from typing import Any

from fewlabel.errors import InputError
from fewlabel.method_names import METHOD_CLASSES
from fewlabel.methods.auto import Auto
from fewlabel.methods.base import Method
from fewlabel.methods.deeplp import DeepLP
from fewlabel.methods.estimator import Estimator
from fewlabel.methods.gam import GAM, GAMStar
from fewlabel.methods.gam.self_labels import Permanent, Revised
from fewlabel.methods.neural import NGM, VAT, VATENT, Supervised
from fewlabel.methods.propagation import Poisson, Propagation, Spreading

__all__ = [
    "GAM",
    "NGM",
    "VAT",
    "VATENT",
    "Auto",
    "DeepLP",
    "GAMStar",
    "Permanent",
    "Poisson",
    "Propagation",
    "Revised",
    "Spreading",
    "Supervised",
]


def as_method(choice: Any) -> Method:
    """A name is short for the method with its defaults. A scikit-learn classifier is wrapped."""
    if isinstance(choice, type):
        raise InputError(f"Pass a method object, {choice.__name__}(), and not its class.")
    if not isinstance(choice, str):
        if not hasattr(choice, "fit"):
            raise InputError("Pass a method or its name. To train a network of your own, pass GAM(factory).")
        return Estimator(choice) if hasattr(choice, "get_params") else choice
    if choice not in METHOD_CLASSES:
        raise InputError(f"Unknown method {choice!r}; choose from {', '.join(METHOD_CLASSES)}.")
    return resolve_name(f"{__name__}.{METHOD_CLASSES[choice]}")()


def method_name(method: Method) -> str:
    kind = type(method.classifier if isinstance(method, Estimator) else method).__name__
    return next((name for name, own in METHOD_CLASSES.items() if own.endswith(f".{kind}")), kind)
