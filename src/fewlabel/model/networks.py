"""The parts of a model that need PyTorch: a CNN, a user's own module, or DeepLP's neural metric."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.data.features import Features, Matrix
from fewlabel.data.points import as_points, network_input
from fewlabel.graph import Graph
from fewlabel.nn.backbones import Backbone, Shape
from fewlabel.nn.batching import Batcher
from fewlabel.nn.learner import Learner, restored_network
from fewlabel.nn.networks import Network
from fewlabel.nn.training import Weights
from fewlabel.runtime.devices import choose_device


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """The mean prediction of one or more networks."""

    backbone: Backbone
    members: tuple[Weights, ...]
    shape: Shape
    classes: int

    @property
    def last(self) -> Network:
        return restored_network(self.backbone, self.shape, self.classes, self.members[-1]).eval()

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        return self.probabilities(network_input(features), None, len(features), device)

    def probabilities(self, rows: Matrix, graph: Graph | None, count: int, device: str) -> np.ndarray:
        """Of the last `count` rows."""
        batcher = Batcher(rows, graph, self.backbone.hops, choose_device(device))
        learners = (Learner(self.backbone, batcher, self.classes, weights) for weights in self.members)
        return np.mean([learner.probabilities(batcher.rows[-count:]) for learner in learners], axis=0)


@dataclass(frozen=True, eq=False)
class Embedded:
    """The features beside a network's embedding of them; `theta` weighs the first, then each of the rest."""

    backbone: Backbone
    weights: Weights
    theta: np.ndarray

    def points(self, features: Features) -> Matrix:
        inputs = Batcher(network_input(features), None, 0, "cpu")
        encoder = Learner(self.backbone, inputs, len(self.theta) - 1, self.weights)
        roots = np.sqrt(self.theta)
        parts = [as_points(features) * roots[0], encoder.outputs().numpy() * roots[1:]]
        return np.hstack(parts) if isinstance(parts[0], np.ndarray) else sparse.hstack(parts, format="csr")
