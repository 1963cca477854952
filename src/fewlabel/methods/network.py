"""What the neural methods share: choosing a backbone, training it, and predicting with it."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse

from fewlabel.data.points import network_input
from fewlabel.graph.structure import smoothed_link_points
from fewlabel.methods.base import Fit, Problem
from fewlabel.methods.vote import NeighbourVote
from fewlabel.model.heads import LinkVote, Perceptrons, Predictor
from fewlabel.model.networks import TrainedNetwork
from fewlabel.model.spaces import Euclidean
from fewlabel.nn.backbones import MLP, BackboneChoice, Custom, as_backbone
from fewlabel.nn.batching import FULL_BATCH_ROWS, Batcher
from fewlabel.nn.learner import Learner, Penalty
from fewlabel.nn.training import Schedule, Weights


class Workbench:
    """One problem made ready for one backbone."""

    def __init__(self, problem: Problem, choice: BackboneChoice | None) -> None:
        self.problem = problem
        if problem.features is not None:
            features = network_input(problem.features)
        elif problem.size <= FULL_BATCH_ROWS:
            features = sparse.eye_array(problem.size, dtype=np.float32, format="csr")
        else:  # A weight vector for each row would be too much to update in every step.
            features = problem.dataset.once(
                "link points", lambda: smoothed_link_points(problem.links().levelled())
            )
        if choice is None:
            choice = "gcn" if problem.graph is not None else "cnn" if features.ndim == 4 else "mlp"
        self.backbone = as_backbone(choice, features.shape[1:])
        links = problem.links() if self.backbone.hops else None
        self.inputs = Batcher(features, links, self.backbone.hops, problem.device)

    def default_schedule(self, steps: int, weight_decay: float = 5e-4) -> Schedule:
        if not self.inputs.needs_batches:
            return Schedule(steps, weight_decay=weight_decay)
        if self.inputs.features.ndim == 4:
            return Schedule(5 * steps, learning_rate=0.001, batch_size=128, check_every=50)
        return Schedule(steps, weight_decay=weight_decay, batch_size=256 if self.backbone.hops else 1024)

    def new_learner(self) -> Learner:
        return Learner(self.backbone, self.inputs, self.problem.classes)

    def learner_with(self, weights: Weights) -> Learner:
        return Learner(self.backbone, self.inputs, self.problem.classes, weights)

    def train(self, learner: Learner, terms: Sequence[Penalty], schedule: Schedule) -> None:
        """With validation labels, the learner is left at its best checkpoint."""
        validation = self.problem.evidence.validation
        if validation is None:
            return learner.train(terms, schedule, name="network")
        rows = torch.tensor(np.flatnonzero(validation >= 0), device=self.problem.device)
        truth = torch.tensor(validation[validation >= 0], device=self.problem.device)
        learner.train(
            terms, schedule, lambda: float((learner.outputs(rows).argmax(dim=1) == truth).sum()), "network"
        )

    def fit(self, members: Sequence[Weights], probabilities: np.ndarray) -> Fit:
        """The result of trained networks, with the lightest head that predicts as they do."""
        problem, backbone = self.problem, self.backbone
        if problem.features is None:
            return Fit(probabilities, LinkVote(probabilities))
        network = TrainedNetwork(backbone, tuple(members), self.inputs.features.shape[1:], problem.classes)
        head: Predictor = network
        if backbone.hops:  # It would need the fitted rows' features, which a model must not hold.
            head = NeighbourVote.fit(
                probabilities, problem.features, Euclidean(), problem.device, problem.graph
            )
        elif isinstance(backbone, MLP):
            layers = (list(weights.values()) for weights in members)
            head = Perceptrons(
                tuple(tuple(zip(own[::2], own[1::2], strict=True)) for own in layers), backbone.leak
            )
        return Fit(probabilities, head, network=network if isinstance(backbone, Custom) else None)
