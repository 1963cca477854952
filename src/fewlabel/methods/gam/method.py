"""GAM as a method: a classifier and an agreement model that train each other."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from fewlabel.errors import InputError
from fewlabel.graph import Graph
from fewlabel.methods.base import EdgeScores, Fit, Problem, Selection
from fewlabel.methods.gam.self_labels import Permanent, Revised, SelfLabeller
from fewlabel.methods.network import Workbench
from fewlabel.nn.agreement import Agreement
from fewlabel.nn.backbones import MLP, BackboneChoice
from fewlabel.nn.learner import Penalty
from fewlabel.nn.penalties import PairWeights, Supervision, pair_penalties
from fewlabel.nn.resuming import kept_step
from fewlabel.nn.training import Schedule, Weights
from fewlabel.runtime.devices import seeded
from fewlabel.runtime.progress import track


@dataclass(frozen=True, eq=False)
class Round:
    weights: Weights
    probabilities: np.ndarray
    edges: EdgeScores
    self_labelled: int


@dataclass(frozen=True, eq=False)
class Pairing:
    """The pairs that agreement is asked about: the edges of `graph` or, with none, random `partners`.

    A pair pulls by as much as its agreement passes `threshold`.
    """

    size: int
    graph: Graph | None = None
    partners: int = 0
    threshold: float = 0.0

    def pairs(self, rng: np.random.Generator) -> Graph:
        return self.graph or Graph.from_edges(
            rng.integers(self.size, size=(self.size * self.partners, 2)), self.size
        )


@dataclass(frozen=True)
class GAM:
    """Round 0 trains the backbone on the given labels. Each later round self-labels some rows, trains the
    agreement model, and trains the backbone again with agreeing pairs pulled together.

    The classifier is the mean of `average` consecutive rounds: the last, or the best on validation labels.
    """

    backbone: BackboneChoice | None = None
    agreement: Agreement = Agreement()
    weights: PairWeights = PairWeights()
    self_labels: SelfLabeller = Revised()
    rounds: int = 10
    restart: bool = False
    average: int = 4
    hidden: bool = False
    penalties: tuple[Penalty, ...] = ()
    schedule: Schedule | None = None

    @classmethod
    def paper(cls, backbone: BackboneChoice | None = None) -> Self:
        """The paper's form: hard, permanent self-labels, new networks in each round, and one round kept."""
        agreement = Agreement(MLP(dropout=0), calibrated=False, schedule=Schedule(steps=50))
        return cls(backbone, agreement, PairWeights(), Permanent(), restart=True, average=1)

    def fit(self, problem: Problem, seed: int) -> Fit:
        if self.rounds < 0 or self.average < 1:
            raise InputError("GAM needs rounds of 0 or more, and an average over at least one.")
        pairing = self._pairing(problem)
        recent: deque[Round] = deque(maxlen=self.average)
        selection = Selection(problem)
        with seeded(seed, problem.device):
            bench = Workbench(problem, self.backbone)
            for latest in self._rounds(bench, pairing, np.random.default_rng(seed)):
                recent.append(latest)
                members, mean = self._averaged(bench, recent)
                if selection.prefers(mean, {"self_labelled": latest.self_labelled}):
                    kept = members, mean, latest.edges
        members, probabilities, edges = kept
        return replace(bench.fit(members, probabilities), history=selection.history, edges=edges)

    def _averaged(self, bench: Workbench, rounds: Sequence[Round]) -> tuple[list[Weights], np.ndarray]:
        """Restarted networks can only vote. Rounds that continue each other merge into one network."""
        if self.restart or len(rounds) == 1:
            return [one.weights for one in rounds], np.mean([one.probabilities for one in rounds], axis=0)
        merged = {
            name: np.mean([one.weights[name] for one in rounds], axis=0).astype(last.dtype)
            for name, last in rounds[-1].weights.items()
        }
        return [merged], bench.learner_with(merged).probabilities()

    def _rounds(self, bench: Workbench, pairing: Pairing, rng: np.random.Generator) -> Iterator[Round]:
        problem, given, device = bench.problem, bench.problem.one_hot, bench.problem.device
        schedule = self.schedule or bench.default_schedule(100 if self.restart else 50, weight_decay=1e-3)
        learner, guesses = bench.new_learner(), np.zeros_like(given)
        for number in track(range(self.rounds + 1), "Co-training"):
            targets, pairs = given + guesses, pairing.pairs(rng)
            labels = np.where(targets.any(axis=1), targets.argmax(axis=1), -1)
            agreement = kept_step(
                ("agreement", number),
                partial(self.agreement.score, pairs, labels, bench.inputs.features, pairing.graph, device),
            )
            lessons = self.self_labels.lessons(given, guesses)
            terms = [*(Supervision(lesson, device) for lesson in lessons if lesson.any()), *self.penalties]
            if number:
                strengths = np.maximum(agreement - pairing.threshold, 0)
                terms += pair_penalties(pairs, strengths, targets, self.weights, self.hidden, device)
                learner = bench.new_learner() if self.restart else learner
            learner.train(terms, schedule, name=("network", number))
            probabilities, count = learner.probabilities(), int(guesses.any(axis=1).sum())
            yield Round(learner.weights(), probabilities, EdgeScores(pairs.edges, agreement), count)
            if number == self.rounds:
                continue  # No later round would use new self-labels.
            progress = (number + 1) / self.rounds
            guesses = kept_step(
                ("self-labels", number),
                partial(self._guess, problem, probabilities, guesses, pairs, agreement, progress),
            )

    def _guess(
        self,
        problem: Problem,
        probabilities: np.ndarray,
        previous: np.ndarray,
        pairs: Graph,
        agreement: np.ndarray,
        progress: float,
    ) -> np.ndarray:
        trusted = pairs.reweighted(
            np.maximum(2 * agreement - 1, 0) * (pairs.weights * (1 / pairs.mean_weight))
        )
        return self.self_labels.targets(problem, probabilities, previous, trusted, progress)

    def _pairing(self, problem: Problem) -> Pairing:
        return Pairing(problem.size, problem.links())


@dataclass(frozen=True)
class GAMStar(GAM):
    """GAM with no graph: each round draws `partners` random pairs a row, and weighs them by ReLU(g - 0.5)."""

    self_labels: SelfLabeller = Revised(start=0, share=1, smoothing=0, temperature=0.7)
    partners: int = 5

    def _pairing(self, problem: Problem) -> Pairing:
        return Pairing(problem.size, partners=self.partners, threshold=0.5)
