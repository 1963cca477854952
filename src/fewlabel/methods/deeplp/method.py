"""DeepLP as a method: choose how long to train on held-out labels, train, and propagate."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from fewlabel.evidence.evidence import one_hot
from fewlabel.evidence.folds import can_hide, deal_folds
from fewlabel.graph.propagate import propagate
from fewlabel.methods.base import EdgeScores, Fit, History, Problem
from fewlabel.methods.column_weights import by_name
from fewlabel.methods.deeplp.network import Propagator, log_beliefs
from fewlabel.methods.deeplp.options import Options
from fewlabel.methods.deeplp.trainer import Trainer
from fewlabel.methods.vote import NeighbourVote
from fewlabel.model.spaces import Stretched
from fewlabel.runtime.devices import seeded
from fewlabel.runtime.progress import track


@dataclass(frozen=True)
class DeepLP(Options):
    """Propagation whose edge weights are trained to recover hidden labels."""

    def fit(self, problem: Problem, seed: int) -> Fit:
        with seeded(seed, problem.device):
            trainer = Trainer(self.resolved(problem), problem, np.random.default_rng(seed))
            if problem.evidence.validation is None:
                return _finish(trainer, *trained(trainer))
            network = trainer.new_network()
            fits = (_finish(trainer, network, history) for history in trainer.stages(network, trainer.labels))
            return max(fits, key=lambda fit: problem.evidence.validation_accuracy(fit.probabilities) or 0)


def trained(trainer: Trainer) -> tuple[Propagator, History]:
    """A network trained on all labels up to the stage that held-out labels favour, and its history."""
    stage, network = best_stage(trainer), trainer.new_network()
    return network, list(islice(trainer.stages(network, trainer.labels), stage + 1))[-1]


def best_stage(trainer: Trainer) -> int:
    """The expected stage, unless another has less held-out error by more than a standard error.

    A few parameters are expected to gain from all their training, and many to overfit.
    """
    options, labelled = trainer.options, np.flatnonzero(trainer.labels >= 0)
    codes, untrained = trainer.labels[labelled], int(trainer.screened is not None)
    if not options.stage_steps or not can_hide(codes).any():
        return untrained
    if options.folds < 2:
        return untrained + len(options.pulls)
    folds = deal_folds(codes, min(options.folds, len(codes)), trainer.rng)
    beliefs = torch.zeros(1 + untrained + len(options.pulls), len(codes), trainer.problem.classes)
    for fold in track(range(folds.max() + 1), "Learning edge weights"):
        held, labels = labelled[folds == fold], trainer.labels.copy()
        labels[held] = -1
        network = trainer.new_network()
        for stage, _ in enumerate(trainer.stages(network, labels)):
            beliefs[stage, folds == fold] = _predict(network, labels, trainer.problem.classes)[held]
    errors = np.stack([_brier_at_best_temperature(stage, codes) for stage in beliefs])
    best = int(errors.mean(axis=1).argmin())
    expected = len(errors) - 1 if options.few_parameters else untrained
    gains = errors[expected] - errors[best]
    return best if gains.mean() > gains.std() / len(gains) ** 0.5 else expected


@torch.no_grad()
def _predict(network: Propagator, labels: np.ndarray, classes: int) -> torch.Tensor:
    return network(torch.tensor(one_hot(labels, classes), device=network.device)[:, None])[:, 0].cpu()


def _brier_at_best_temperature(probabilities: torch.Tensor, codes: np.ndarray) -> np.ndarray:
    truth = one_hot(codes, probabilities.shape[1])
    tempered = (
        log_beliefs(probabilities, sharpness).exp().numpy() for sharpness in np.geomspace(0.5, 16, 11)
    )
    return min((np.square(beliefs - truth).sum(axis=1) for beliefs in tempered), key=np.mean)


def _finish(trainer: Trainer, network: Propagator, history: History) -> Fit:
    problem, graph = trainer.problem, trainer.graph(network)
    metric = network.metric.frozen()
    probabilities = propagate(graph, problem.one_hot, trainer.options.unrolled, problem.device)
    predictor = NeighbourVote.fit(
        problem.evidence.clamp(probabilities), problem.features, metric, problem.device, problem.graph
    )
    columns = {}
    if problem.features is not None and isinstance(metric, Stretched):
        columns = by_name(problem.features.columns, metric.theta)
    edges = EdgeScores(graph.edges, graph.weights)
    return Fit(predictor.probabilities, predictor, history, edges, columns)
