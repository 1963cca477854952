"""Backbones, pair scorers, penalties and the one training loop."""

from fewlabel.nn.agreement import Agreement
from fewlabel.nn.backbones import CNN, GAT, GCN, MLP, Custom
from fewlabel.nn.penalties import Adversarial, Entropy, PairWeights
from fewlabel.nn.training import Schedule

__all__ = [
    "CNN",
    "GAT",
    "GCN",
    "MLP",
    "Adversarial",
    "Agreement",
    "Custom",
    "Entropy",
    "PairWeights",
    "Schedule",
]
