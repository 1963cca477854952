"""A classifier network with its inputs, trained on a list of loss terms."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from fewlabel.nn.backbones import Backbone, Shape
from fewlabel.nn.batching import WHOLE_GRAPH, Batcher, Feed
from fewlabel.nn.networks import Network
from fewlabel.nn.resuming import kept_step
from fewlabel.nn.training import Schedule, Weights, load_weights, optimise, weights_of
from fewlabel.runtime.tasks import Team, workers

PREDICTION_ENTRIES = 2**18


class Step:
    """What the loss terms of one training step share. With `whole`, one pass serves all of them."""

    def __init__(self, network: Network, inputs: Batcher, batch_size: int | None, whole: bool) -> None:
        self.network, self.inputs, self.batch_size, self.whole = network, inputs, batch_size, whole

    def sample(self, *aligned: Tensor) -> tuple[Tensor, ...]:
        """The same random positions of each tensor, or all of them in full-batch training."""
        if self.batch_size is None or len(aligned[0]) <= self.batch_size:
            return aligned
        chosen = torch.randint(len(aligned[0]), (self.batch_size,), device=aligned[0].device)
        return tuple(tensor[chosen] for tensor in aligned)

    def batch(self, rows: Tensor) -> Feed:
        return self.inputs.batch(rows, sampled=self.batch_size is not None)

    def hidden(self, rows: Tensor) -> Tensor:
        return self._pick(self._all[0], rows) if self.whole else self.network(self.batch(rows))[0]

    def logits(self, rows: Tensor) -> Tensor:
        return self._pick(self._all[1], rows) if self.whole else self.network(self.batch(rows))[1]

    def probabilities(self, rows: Tensor) -> Tensor:
        return self._pick(self._all_probabilities, rows) if self.whole else softmax(self.logits(rows))

    @cached_property
    def _all(self) -> tuple[Tensor, Tensor]:
        return self.network(self.inputs.whole)

    @cached_property
    def _all_probabilities(self) -> Tensor:
        return softmax(self._all[1])

    def _pick(self, outputs: Tensor, rows: Tensor) -> Tensor:
        return outputs if rows is self.inputs.rows else outputs.index_select(0, rows)


class Penalty(Protocol):
    def __call__(self, step: Step) -> Tensor: ...


class Learner:
    def __init__(
        self, backbone: Backbone, inputs: Batcher, outputs: int, weights: Weights | None = None
    ) -> None:
        shape, self.inputs = inputs.features.shape[1:], inputs
        network = (
            backbone.build(shape, outputs)
            if weights is None
            else restored_network(backbone, shape, outputs, weights)
        )
        self.network = network.to(inputs.device)

    def weights(self) -> Weights:
        return weights_of(self.network)

    def train(
        self,
        terms: Sequence[Penalty],
        schedule: Schedule,
        score: Callable[[], float] | None = None,
        name: object = None,
    ) -> None:
        """Where there are other workers, they share each mini-batch. `name` is as in `optimise`."""
        others = workers.get()
        if others is None or schedule.batch_size is None:
            return self._train(terms, schedule, score, None, name)

        def train_share(team: Team) -> Weights:
            torch.manual_seed(seed + team.rank)
            self._train(terms, replace(schedule, batch_size=-(-batch_size // team.size)), score, team, None)
            return self.weights()

        seed, batch_size = int(torch.randint(2**31, ())), schedule.batch_size
        load_weights(self.network, kept_step(name, lambda: others.together(train_share)))

    def _train(
        self,
        terms: Sequence[Penalty],
        schedule: Schedule,
        score: Callable[[], float] | None,
        team: Team | None,
        name: object,
    ) -> None:
        # A lone term needs only its own rows and their neighbours.
        whole = (schedule.batch_size is None and len(terms) > 1) or self.inputs.hops == WHOLE_GRAPH

        def loss() -> Tensor:
            step = Step(self.network, self.inputs, schedule.batch_size, whole)
            return torch.stack([term(step) for term in terms]).sum()

        optimise(self.network, loss, schedule, score, team, name)

    @torch.no_grad()
    def outputs(self, rows: Tensor | None = None) -> Tensor:
        """Logits without dropout, of all rows by default. Large dense inputs go through in pieces."""
        self.network.eval()
        rows = self.inputs.rows if rows is None else rows
        features = self.inputs.features
        dense_rows = self.inputs.hops == 0 and isinstance(features, np.ndarray)
        pieces = rows.split(max(1, PREDICTION_ENTRIES // features[0].size)) if dense_rows else [rows]
        return torch.cat([self.network(self.inputs.batch(piece))[1] for piece in pieces])

    def probabilities(self, rows: Tensor | None = None) -> np.ndarray:
        return softmax(self.outputs(rows)).contiguous().cpu().numpy()


def restored_network(backbone: Backbone, shape: Shape, outputs: int, weights: Weights) -> Network:
    with torch.random.fork_rng([]):
        network = backbone.build(shape, outputs)
    load_weights(network, weights)
    return network


# PyTorch vectorises a softmax along a short last axis poorly, so these run down the transpose.
def softmax(logits: Tensor) -> Tensor:
    return logits.T.softmax(dim=0).T.contiguous()


def log_softmax(logits: Tensor) -> Tensor:
    return logits.T.log_softmax(dim=0).T
