"""Backbones: small frozen descriptions, each of which builds a network for given sizes."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

from torch import nn

from fewlabel.errors import InputError
from fewlabel.nn.batching import WHOLE_GRAPH
from fewlabel.nn.layers import Attention, Convolution, Dropout, Linear, ResponseNorm
from fewlabel.nn.networks import ForImages, Network, Rowwise, TwoHops, Wrapped

Shape = tuple[int, ...]


class Backbone(Protocol):
    @property
    def hops(self) -> int: ...

    def build(self, shape: Shape, outputs: int) -> Network:
        """`shape` is that of one row's features."""


@dataclass(frozen=True)
class MLP:
    hidden: tuple[int, ...] = (128,)
    dropout: float = 0.3
    hops, leak = 0, 0.2

    def build(self, shape: Shape, outputs: int) -> Network:
        widths = (math.prod(shape), *self.hidden)
        layers: list[nn.Module] = [nn.Flatten()] if len(shape) > 1 else []
        layers.append(Dropout(self.dropout))
        for inputs, units in pairwise(widths):
            layers += [
                Linear(inputs, units),
                _activation(self.dropout, nn.LeakyReLU(self.leak, inplace=True)),
            ]
        return Rowwise(nn.Sequential(*layers), Linear(widths[-1], outputs))


@dataclass(frozen=True)
class CNN:
    """The image network of the GAM paper's Appendix D."""

    dropout: float = 0.5
    hops = 0

    def build(self, shape: Shape, outputs: int) -> Network:
        if len(shape) != 3:
            raise InputError("The CNN needs images: an array of rows x channels x height x width.")
        channels, height, width = shape
        body = nn.Sequential(
            *(nn.Conv2d(channels, 64, 5, padding=2), nn.MaxPool2d(3, 2, 1), nn.ReLU(), ResponseNorm(64)),
            *(nn.Conv2d(64, 64, 5, padding=2), nn.ReLU(), ResponseNorm(64), nn.MaxPool2d(3, 2, 1)),
            *(nn.Flatten(), Dropout(self.dropout)),
            *(nn.Linear(64 * math.ceil(height / 4) * math.ceil(width / 4), 384), nn.ReLU()),
            *(nn.Linear(384, 192), nn.ReLU()),
        )
        return Rowwise(ForImages(body), nn.Linear(192, outputs))


@dataclass(frozen=True)
class GCN:
    hidden: int = 128
    dropout: float = 0.8
    hops = 2

    def build(self, shape: Shape, outputs: int) -> Network:
        first, second = Convolution(math.prod(shape), self.hidden), Convolution(self.hidden, outputs)
        return TwoHops(first, _activation(self.dropout, nn.ReLU(inplace=True)), second, self.dropout)


@dataclass(frozen=True)
class GAT:
    heads: int = 8
    units: int = 16
    dropout: float = 0.6
    hops = 2

    def build(self, shape: Shape, outputs: int) -> Network:
        first = Attention(math.prod(shape), self.units, self.heads, self.dropout)
        second = Attention(self.heads * self.units, outputs, 1, self.dropout)
        return TwoHops(first, nn.Sequential(nn.ELU(), Dropout(self.dropout)), second, self.dropout)


@dataclass(frozen=True)
class Custom:
    """A user's module. `factory(inputs, outputs)` builds it, where `inputs` counts features or channels.

    It is called as `module(x)`, or with `uses_graph` as `module(x, edge_index)`; `x` is dense.
    """

    factory: Callable[[int, int], nn.Module]
    uses_graph: bool = False

    @property
    def hops(self) -> int:
        return WHOLE_GRAPH if self.uses_graph else 0

    def build(self, shape: Shape, outputs: int) -> Network:
        return Wrapped(self.factory(shape[0], outputs), outputs)


BACKBONES: dict[str, Backbone] = {"mlp": MLP(), "gcn": GCN(), "gat": GAT(), "cnn": CNN()}
BackboneChoice = str | Backbone | Callable[[int, int], nn.Module]


def as_backbone(choice: BackboneChoice, shape: Shape) -> Backbone:
    if isinstance(choice, str):
        if choice not in BACKBONES:
            raise InputError(f"Unknown backbone {choice!r}; choose from {', '.join(BACKBONES)}.")
        return BACKBONES[choice]
    if isinstance(choice, nn.Module):
        raise InputError("Pass a function (inputs, outputs) -> module, so that each fit can build a new one.")
    if callable(choice):
        arguments = inspect.signature(choice(shape[0], 2).forward).parameters
        return Custom(choice, uses_graph="edge_index" in arguments)
    return choice


def _activation(dropout: float, rectifier: nn.Module) -> nn.Module:
    """Dropout commutes with a rectifier, and in this order both can work in place."""
    return nn.Sequential(Dropout(dropout, inplace=True), rectifier)
