"""Auto between full fits: its cheap learners on all labels, with the last mixing weights."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from fewlabel.evidence.evidence import Evidence
from fewlabel.graph.sparse import as_tensor
from fewlabel.methods.auto.co_learners import ClassMeans, sharpened
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.incremental import Deflation, IncrementalDiffusion
from fewlabel.methods.auto.large import needs_shortlists
from fewlabel.methods.auto.learners import Ridge, standardised
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.panel import Member, panel
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.shortlists import fit_shortlists
from fewlabel.methods.auto.stages import calibrated, stages
from fewlabel.methods.base import Problem
from fewlabel.runtime.devices import has_native_bfloat16, one_blas_thread
from fewlabel.views.dataset import Dataset
from fewlabel.views.views import views_of

# The weights are fitted again when the labels, or those that can be scored, change by these factors.
GROWTH, SCORED_GROWTH = 2, 1.3
# How much of its last opinion co-training starts from. All of it would be slow to heed a new label.
MEMORY = 0.5
# A learner with less than this share of the weight is not worth its time.
NEGLIGIBLE = 0.04


class QuickAuto:
    """After one more label, co-training takes a single round from where it was."""

    def __init__(self, dataset: Dataset, plan: Plan, seed: int) -> None:
        # Its weights last for many labels, so they get more care than a fold's.
        careful = replace(plan.lighter, rounds=plan.brief.rounds, strict_folds=True)
        self.dataset, self.plan = (
            dataset,
            replace(careful, trees=False, metric=False, network=False, adapt_text=False),
        )
        self.seed, self.views = seed, views_of(dataset, plan.width, plan.link_trust)
        graphs = [view.neighbours for view in self.views.features] + (
            [self.views.links.given] if self.views.links else []
        )
        self.deflated = {graph: Deflation(graph) for graph in graphs}
        self.weighted: list[tuple[Member, float]] = []
        self.weighed_at, self.biases = np.ones(2), torch.zeros(0, 1)
        self.last: tuple[Evidence, Tensor] | None = None

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """Rows x classes."""
        problem, rng = Problem(self.dataset, evidence), np.random.default_rng(self.seed)
        if needs_shortlists(problem):
            return fit_shortlists(problem, self.views, replace(self.plan, folds=0, rounds=1), rng)[0]
        counts = np.array([len(evidence.labelled), problem.scored.sum() + 1])
        if (np.maximum(counts / self.weighed_at, self.weighed_at / counts) >= (GROWTH, SCORED_GROWTH)).any():
            self._weigh(problem, rng)
            self.weighed_at = counts
        masks, taught = Masks.of(problem, 0, rng), self._last_opinion(evidence)
        anchor = self._summed(masks, False, masks)
        if len(self.biases) == evidence.classes:
            anchor += self.biases
        logits = anchor if taught is None else torch.add(anchor, taught, alpha=MEMORY)
        for _ in range(self.plan.rounds if taught is None else min(self.plan.rounds, 1)):
            taught = self._summed(masks, True, sharpened(logits, masks), masks)
            logits, self.last = anchor + taught, (evidence, taught)
        return calibrated(logits, self.views, masks, problem, self.plan)[0].softmax(dim=0).T.numpy()

    def _last_opinion(self, evidence: Evidence) -> Tensor | None:
        """None after a correction, a removal or a new class, which it would only hold back."""
        if self.last is None:
            return None
        before, taught = self.last
        only_added = (
            before.classes == evidence.classes and (evidence.labels[before.labelled] == before.codes).all()
        )
        return taught if only_added else None

    @one_blas_thread()
    def _weigh(self, problem: Problem, rng: np.random.Generator) -> None:
        masks = Masks.of(problem, self.plan.folds, rng)
        members = panel(self.dataset, self.views, masks, self.plan, self.seed)
        *_, mixed = stages(problem, self.views, members, masks, self.plan)
        least = NEGLIGIBLE * sum(mixed.weights.values())
        heeded = (own for own in members if mixed.weights.get(own.name, 0) > least)
        self.weighted = [
            (replace(own, learn=self._quicker(own.learn)), mixed.weights[own.name]) for own in heeded
        ]
        self.biases, self.last = torch.tensor(mixed.biases[:, None], dtype=torch.float32), None

    def _quicker(self, learn: Callable[..., Tensor]) -> Callable[..., Tensor]:
        """A linear learner's time is that of reading its points, which half precision halves."""
        match learn:
            case Diffusion():
                return IncrementalDiffusion(self.deflated[learn.graph], learn.keep)
            case Ridge(points=np.ndarray() as points) if has_native_bfloat16():
                return replace(learn, rounded=as_tensor(points).bfloat16())
            case ClassMeans() if has_native_bfloat16():
                return replace(learn, points=learn.points.bfloat16())
        return learn

    def _summed(self, masks: Masks, co_trained: bool, *lesson: Tensor | Masks) -> Tensor:
        total = torch.zeros(1, masks.classes, masks.size)
        for member, weight in self.weighted:
            if member.co_trained == co_trained:
                total.add_(standardised(member.learn(*lesson)), alpha=weight)
        return total
