"""A backbone trained once, with a list of penalties on the unlabelled rows."""

from dataclasses import dataclass

from fewlabel.methods.base import Fit, Problem
from fewlabel.methods.network import Workbench
from fewlabel.nn.backbones import BackboneChoice
from fewlabel.nn.learner import Penalty
from fewlabel.nn.penalties import Adversarial, Entropy, PairWeights, Supervision, pair_penalties
from fewlabel.nn.training import Schedule
from fewlabel.runtime.devices import seeded


@dataclass(frozen=True)
class Supervised:
    """The backbone on the given labels alone: a GCN where links are given, else an MLP or a CNN."""

    backbone: BackboneChoice | None = None
    penalties: tuple[Penalty, ...] = ()
    schedule: Schedule | None = None

    def fit(self, problem: Problem, seed: int) -> Fit:
        with seeded(seed, problem.device):
            bench = Workbench(problem, self.backbone)
            learner = bench.new_learner()
            terms = [Supervision(problem.one_hot, problem.device), *self._terms(problem)]
            bench.train(learner, terms, self.schedule or bench.default_schedule(200))
        return bench.fit([learner.weights()], learner.probabilities())

    def _terms(self, problem: Problem) -> list[Penalty]:
        return list(self.penalties)


@dataclass(frozen=True)
class VAT(Supervised):
    """Virtual adversarial training."""

    penalties: tuple[Penalty, ...] = (Adversarial(),)


@dataclass(frozen=True)
class VATENT(Supervised):
    """Virtual adversarial training with entropy minimisation."""

    penalties: tuple[Penalty, ...] = (Adversarial(), Entropy())


@dataclass(frozen=True)
class NGM(Supervised):
    """Neural graph machines: linked rows get similar predictions or, with `hidden`, hidden layers."""

    weights: PairWeights = PairWeights()
    hidden: bool = False

    def _terms(self, problem: Problem) -> list[Penalty]:
        graph = problem.links().levelled()
        pairs = pair_penalties(
            graph, graph.weights, problem.one_hot, self.weights, self.hidden, problem.device
        )
        return [*pairs, *self.penalties]
