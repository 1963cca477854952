"""The methods. Each is a frozen dataclass of options with `fit(problem, seed) -> Fit`."""

from fewlabel.methods.auto import Auto
from fewlabel.methods.deeplp import DeepLP
from fewlabel.methods.gam import GAM, GAMStar
from fewlabel.methods.neural import NGM, VAT, VATENT, Supervised
from fewlabel.methods.propagation import Poisson, Propagation, Spreading
from fewlabel.methods.self_labels import Permanent, Revised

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
