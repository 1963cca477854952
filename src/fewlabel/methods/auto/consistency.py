"""Auto's neural stage: under heavy noise, a network on the graph must agree with its own settled beliefs."""

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.evidence.evidence import one_hot
from fewlabel.graph import Graph
from fewlabel.graph.diffusion import unroll
from fewlabel.methods.auto.masks import Masks
from fewlabel.nn.backbones import Shape
from fewlabel.nn.batching import Batcher, Feed
from fewlabel.nn.layers import Dropout, Linear
from fewlabel.nn.learner import Learner, Step, softmax
from fewlabel.nn.networks import Network
from fewlabel.nn.penalties import Supervision
from fewlabel.nn.training import Schedule
from fewlabel.runtime.progress import track

HIDDEN = 32


def consistent_network(points: Matrix, graph: Graph, beliefs: Tensor, masks: Masks, device: str) -> Tensor:
    """One network for each mask, started from that mask's beliefs."""
    inputs, scores = Batcher(points * (1 / _typical_length(points)), graph, _Propagated.hops, device), []
    for mask in track(range(masks.count), "Training networks"):
        learner = Learner(_Propagated, inputs, masks.classes)
        labels = Supervision(one_hot(masks.labels(mask), masks.classes), device)
        learner.train([labels, _Consistency(learner, beliefs[mask].T.to(device))], Schedule(120, 0.02))
        scores.append(learner.outputs().T.cpu())
    return torch.stack(scores)


def _typical_length(points: Matrix) -> np.float32:
    return np.float32(np.sqrt((points * points).sum() / points.shape[0]) or 1)


class _Propagated(Network):
    """An MLP whose first layer is propagated over the whole graph, after some of its rows are dropped."""

    hops = 1

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second, self.dropout = Linear(inputs, HIDDEN), Linear(HIDDEN, outputs), Dropout(0.5)

    @classmethod
    def build(cls, shape: Shape, outputs: int) -> Network:
        return cls(shape[0], outputs)

    def embed(self, batch: Feed) -> Tensor:
        hidden = self.first(self.dropout(batch.features))
        return unroll(
            batch.links[0], 0.9, hidden * self.dropout(hidden.new_ones(len(hidden), 1)), steps=6
        ).relu()

    def read_out(self, hidden: Tensor, batch: Feed) -> Tensor:
        return self.second(self.dropout(hidden))


class _Consistency:
    """The targets drift towards the network's sharpened predictions, but keep their class shares."""

    def __init__(self, learner: Learner, targets: Tensor) -> None:
        self.learner, self.targets, self.shares, self.steps = learner, targets, targets.mean(dim=0), 0

    def __call__(self, step: Step) -> Tensor:
        self.steps += 1
        if self.steps > 30 and self.steps % 5 == 0:
            sharp = softmax(2 * self.learner.outputs())
            sharp *= self.shares / sharp.mean(dim=0).clamp_min(1e-9)
            self.targets = torch.lerp(self.targets, sharp / sharp.sum(dim=1, keepdim=True), 0.4)
            step.network.train()
        return 2 * (step.probabilities(step.inputs.rows) - self.targets).square().sum(dim=1).mean()
