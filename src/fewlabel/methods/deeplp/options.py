"""What can be chosen about DeepLP."""

from dataclasses import dataclass, replace
from typing import Self

from fewlabel.errors import InputError
from fewlabel.graph.rules import Rule, Sources, Spread
from fewlabel.methods.base import Problem
from fewlabel.methods.deeplp.edges import check_full_size
from fewlabel.nn.backbones import BackboneChoice

WEIGHTS = ("scalar", "features", "neural", "graph", "signed", "free")
# Past this, a given graph gains no nearest neighbours, and training sees only the rows around the labels.
MOST_ROWS = 50_000
EDGES = ("given", "knn", "union", "full")


@dataclass(frozen=True)
class Options:
    """docs/methods.md describes each option.

    Training runs `steps` Adam steps for each of `pulls`, the strengths of the L1 pull towards the
    starting weights. `folds` of held-out labels choose after which pull to stop; 0 runs them all.
    """

    weights: str = "auto"
    edges: str = "auto"
    rule: Rule | None = None
    depth: int = 15
    neighbours: int = 10
    encoder: BackboneChoice | None = None
    pulls: tuple[float, ...] = (0.3, 0.1, 0.03)
    steps: int | None = None
    learning_rate: float | None = None
    leave_out: int | None = None
    folds: int = 3
    sample: int = 800
    screen: bool = True

    @property
    def unrolled(self) -> Rule:
        return self.rule or (
            Sources() if self.edges in ("given", "union") and self.weights != "signed" else Spread()
        )

    @property
    def few_parameters(self) -> bool:
        return self.weights in ("scalar", "graph", "signed")

    @property
    def stage_steps(self) -> int:
        return self.steps if self.steps is not None else 4 if self.weights == "graph" else 12

    @property
    def step_size(self) -> float:
        return self.learning_rate or (0.02 if self.weights == "neural" else 0.25)

    def resolved(self, problem: Problem) -> Self:
        """With "auto" replaced by what suits the problem, and impossible choices refused."""
        has_features, has_graph = problem.features is not None, problem.graph is not None
        edges, weights = self.edges, self.weights
        if edges == "auto" and not has_graph:
            edges = "knn"
        elif edges == "auto":
            edges = "union" if has_features and problem.size <= MOST_ROWS else "given"
        if weights == "auto":
            weights = "graph" if edges in ("given", "union") else "features"
        for name, value, known in (("weights", weights, WEIGHTS), ("edges", edges, EDGES)):
            if value not in known:
                raise InputError(f"Unknown {name} {value!r}; choose from auto, {', '.join(known)}.")
        if not has_graph and edges in ("given", "union"):
            raise InputError(f"edges={edges!r} needs a graph.")
        if not has_features and (edges != "given" or weights in ("scalar", "features", "neural")):
            raise InputError(f"edges={edges!r} with weights={weights!r} needs features.")
        if edges == "full":
            check_full_size(problem.size)
        return replace(self, weights=weights, edges=edges)
