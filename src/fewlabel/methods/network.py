"""What the neural methods share: choosing a backbone, training it, and predicting with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from fewlabel.data.features import Features, Matrix, stack_rows
from fewlabel.graph import Graph
from fewlabel.graph.points import with_unit_counts
from fewlabel.graph.structure import smoothed_link_points
from fewlabel.methods.base import Predictor, Problem
from fewlabel.methods.vote import Euclidean, NeighbourVote
from fewlabel.nn.backbones import Backbone, BackboneChoice, Shape, as_backbone
from fewlabel.nn.inputs import FULL_BATCH_ROWS, Inputs
from fewlabel.nn.learner import Learner, Penalty
from fewlabel.nn.networks import Network
from fewlabel.nn.training import Schedule, Weights, load_weights


class Workbench:
    """One problem made ready for one backbone. `graph` is needed if the backbone reads links."""

    def __init__(self, problem: Problem, choice: BackboneChoice | None, graph: Graph | None = None) -> None:
        self.problem = problem
        if problem.features is not None:
            features = network_input(problem.features)
        elif problem.size <= FULL_BATCH_ROWS:
            features = sparse.eye_array(problem.size, dtype=np.float32, format="csr")
        else:  # A weight vector for each row would be too much to update in every step.
            features = problem.once("link points", lambda: smoothed_link_points(problem.links().levelled()))
        if choice is None:
            choice = "gcn" if problem.graph is not None else "cnn" if features.ndim == 4 else "mlp"
        self.backbone = as_backbone(choice, features.shape[1:])
        links = (graph or problem.links()) if self.backbone.hops else None
        self.inputs = Inputs(features, links, self.backbone.hops, problem.device)

    def default_schedule(self, steps: int, weight_decay: float = 5e-4) -> Schedule:
        if not self.inputs.needs_batches:
            return Schedule(steps, weight_decay=weight_decay)
        if self.inputs.features.ndim == 4:
            return Schedule(5 * steps, learning_rate=0.001, batch_size=128, check_every=50)
        return Schedule(steps, weight_decay=weight_decay, batch_size=256 if self.backbone.hops else 1024)

    def new_learner(self) -> Learner:
        return Learner(self.backbone, self.inputs, self.problem.classes)

    def learner_with(self, weights: Weights) -> Learner:
        return Learner.restored(self.backbone, self.inputs, self.problem.classes, weights)

    def train(self, learner: Learner, terms: Sequence[Penalty], schedule: Schedule) -> None:
        """With validation labels, the learner is left at its best checkpoint."""
        validation = self.problem.validation
        if validation is None:
            return learner.train(terms, schedule)
        rows = torch.tensor(np.flatnonzero(validation >= 0), device=self.problem.device)
        truth = torch.tensor(validation[validation >= 0], device=self.problem.device)
        learner.train(terms, schedule, lambda: float((learner.outputs(rows).argmax(dim=1) == truth).sum()))

    def predictor(self, members: Sequence[Weights], probabilities: np.ndarray) -> Predictor:
        if self.problem.features is None:
            return NeighbourVote(probabilities, None, Euclidean())
        shape = self.inputs.features.shape[1:]
        predictor = NetworkPredictor(self.backbone, tuple(members), shape, self.problem.classes)
        if self.backbone.hops:
            return replace(predictor, fitted=self.inputs.features, graph=self.inputs.graph)
        return predictor


@dataclass(frozen=True, eq=False)
class NetworkPredictor:
    """The mean prediction of one or more networks. Only those that read links keep the fitted rows."""

    backbone: Backbone
    members: tuple[Weights, ...]
    shape: Shape
    classes: int
    fitted: Matrix | None = None
    graph: Graph | None = None

    def network(self) -> Network:
        """The last member, on the CPU."""
        with torch.random.fork_rng([]):
            network = self.backbone.build(self.shape, self.classes)
        load_weights(network, self.members[-1])
        return network.eval()

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        matrix, count = network_input(features), len(features)
        if self.graph is not None and links is not None:
            matrix, links = stack_rows(self.fitted, matrix), self.graph.grown(links.size).union(links)
        else:
            links = Graph.from_edges(np.empty((0, 2)), count)
        inputs = Inputs(matrix, links, self.backbone.hops, device)
        learners = (
            Learner.restored(self.backbone, inputs, self.classes, weights) for weights in self.members
        )
        return np.mean([learner.probabilities(inputs.rows[-count:]) for learner in learners], axis=0)


def network_input(features: Features) -> Matrix:
    return with_unit_counts(features).shaped
