"""Poisson learning in which each class has the same total source, however many labels it has."""

from dataclasses import dataclass

from torch import Tensor

from fewlabel.graph import Graph
from fewlabel.graph.propagate import fixed_point
from fewlabel.graph.rules import Sources, component_sums, degree_roots
from fewlabel.graph.sparse import as_tensor
from fewlabel.methods.auto.learners import standardised
from fewlabel.methods.auto.masks import Masks


@dataclass(frozen=True, eq=False)
class Diffusion:
    """A label fades by `keep` in each step. A component with no label gets zeros: no opinion."""

    graph: Graph
    keep: float
    device: str
    tolerance: float = 2e-3

    def __call__(self, masks: Masks) -> Tensor:
        labels, degrees, components = (
            masks.by_row(),
            as_tensor(self.graph.degrees),
            as_tensor(self.graph.components),
        )
        counts = component_sums(labels, components)
        keep, source = Sources(self.keep).system(labels.div_(counts.clamp_min(1)), degrees, components)
        potentials = fixed_point(self.graph, keep, source.flatten(1), self.tolerance, self.device).view_as(
            source
        )
        return potential_scores(potentials.div_(degree_roots(degrees)), counts)


def potential_scores(potentials: Tensor, counts: Tensor) -> Tensor:
    """From rows x masks x classes. `counts` are of the labels in each row's component."""
    # In a component whose labels all agree, the sources cancel. It is sure of their class.
    sure = (counts > 0) & (counts == counts.sum(dim=2, keepdim=True))
    scores = standardised(potentials.permute(1, 2, 0).contiguous())
    return scores.add_(sure.permute(1, 2, 0), alpha=2 * potentials.shape[2] ** 0.5)
