"""Graph Agreement Models (Stretcu et al.): a classifier and an agreement model that train each other."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewlabel.graph import Graph
from fewlabel.methods.base import EdgeScores, Fit, Problem
from fewlabel.methods.network import Weights, Workbench, weights_of
from fewlabel.methods.self_labels import Permanent, Revised, SelfLabeller
from fewlabel.nn.agreement import Agreement
from fewlabel.nn.backbones import BackboneChoice
from fewlabel.nn.learner import Penalty
from fewlabel.nn.penalties import PairWeights, Supervision, pair_penalties
from fewlabel.nn.training import Schedule, seeded
from fewlabel.progress import track


@dataclass(frozen=True)
class GAM:
    """Round 0 trains the backbone on the given labels. Each later round self-labels some rows, trains the
    agreement model, and trains the backbone again with agreeing neighbours pulled together.

    The prediction is the mean of `average` consecutive rounds: the last, or the best on validation labels.
    """

    backbone: BackboneChoice | None = None
    agreement: Agreement = Agreement()
    weights: PairWeights = PairWeights()
    self_labels: SelfLabeller = Revised()
    rounds: int = 10
    restart: bool = False
    average: int = 3
    hidden: bool = False
    penalties: tuple[Penalty, ...] = ()
    schedule: Schedule | None = None
    self_weight: float = 1.0

    @classmethod
    def paper(cls, backbone: BackboneChoice | None = None) -> Self:
        """The paper's form: hard, permanent self-labels, new networks in each round, one round kept."""
        return cls(backbone, self_labels=Permanent(), restart=True, average=1)

    def fit(self, problem: Problem, seed: int) -> Fit:
        with seeded(seed, problem.device):
            return self._co_train(problem, np.random.default_rng(seed))

    def _co_train(self, problem: Problem, rng: np.random.Generator) -> Fit:
        graph = self._graph(problem)
        bench = Workbench(problem, self.backbone, graph)
        schedule = self.schedule or bench.default_schedule(150 if self.restart else 50)
        learner = bench.new_learner()
        recent: deque[tuple[Weights, np.ndarray]] = deque(maxlen=self.average)
        history: list[dict[str, float]] = []
        guesses = np.zeros_like(problem.one_hot)
        best_score, penalties = -1.0, list(self.penalties)

        def trust(labels: np.ndarray) -> tuple[Graph, np.ndarray]:
            pairs = self._pairs(graph, problem.size, rng)
            return pairs, self._strength(self.agreement.score(pairs, labels, bench.inputs.features, graph, problem.device))

        pairs, agreement = trust(problem.labels)
        for number in track(range(self.rounds + 1), "Co-training"):
            if number:
                trusted = pairs.reweighted(agreement)
                guesses = self.self_labels.targets(problem, recent[-1][1], guesses, trusted, number / self.rounds)
                targets = problem.one_hot + guesses
                pairs, agreement = trust(np.where(targets.any(axis=1), targets.argmax(axis=1), -1))
                penalties = [*pair_penalties(pairs, agreement, targets, self.weights, self.hidden, problem.device), *self.penalties]
                if guesses.any():
                    penalties.append(Supervision(guesses * self.self_weight, problem.device))
                learner = bench.new_learner() if self.restart else learner
            bench.train(learner, penalties, schedule, checked=False)
            recent.append((weights_of(learner.network), learner.probabilities()))

            mean = np.mean([probabilities for _, probabilities in recent], axis=0)
            score = problem.validation_accuracy(mean)
            history.append({"round": number, "self_labelled": int(guesses.any(axis=1).sum()), "agreement": float(agreement.mean())})
            if score is not None:
                history[-1]["validation_accuracy"] = score
            if score is None or score >= best_score:
                best_score, best = score or 0.0, (mean, [weights for weights, _ in recent], EdgeScores(pairs.edges, agreement))
        probabilities, members, edges = best
        return Fit(probabilities, bench.predictor(members, probabilities), tuple(history), edges)

    def _graph(self, problem: Problem) -> Graph | None:
        return problem.links()

    def _pairs(self, graph: Graph | None, size: int, rng: np.random.Generator) -> Graph:
        assert graph is not None
        return graph

    def _strength(self, agreement: np.ndarray) -> np.ndarray:
        return agreement


@dataclass(frozen=True)
class GAMStar(GAM):
    """GAM with no graph: each round draws `partners` random rows for each row, and uses ReLU(g - 0.5)."""

    partners: int = 10

    def _graph(self, problem: Problem) -> Graph | None:
        return None

    def _pairs(self, graph: Graph | None, size: int, rng: np.random.Generator) -> Graph:
        return Graph.from_edges(rng.integers(size, size=(size * self.partners, 2)), size)

    def _strength(self, agreement: np.ndarray) -> np.ndarray:
        return np.maximum(agreement - 0.5, 0)
