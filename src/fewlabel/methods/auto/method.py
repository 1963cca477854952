"""Auto as a method: run the stages, keep one, and say what it relied on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fewlabel.errors import InputError
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.plan import EFFORTS, Plan
from fewlabel.methods.auto.sampling import MOST_ROWS, fit_on_sample
from fewlabel.methods.auto.stages import calibrated, stages
from fewlabel.methods.auto.student import Students
from fewlabel.methods.auto.views import feature_views, link_view, reached
from fewlabel.methods.base import EdgeScores, Fit, Problem, Selection
from fewlabel.methods.columns import separation
from fewlabel.methods.vote import Euclidean, NeighbourVote
from fewlabel.nn.training import seeded

# Held-out labels say nothing about a cluster that no label is connected to.
REMOTE_CONFIDENCE = 0.2


@dataclass(frozen=True)
class Auto:
    """`effort` is "fast", "normal" or "best". docs/auto.md explains the stages."""

    effort: str | Plan = "normal"

    def fit(self, problem: Problem, seed: int) -> Fit:
        if problem.graph is None and problem.size > MOST_ROWS:
            return fit_on_sample(self, problem, seed)
        plan, graph = self._plan(), problem.graph
        rng, selection = np.random.default_rng(seed), Selection(problem)
        with seeded(seed, problem.device):
            masks, views = Masks.of(problem, plan.folds, rng), feature_views(problem, plan.width)
            links = None if graph is None else link_view(graph, views, plan.link_trust, rng)
            remote = ~reached(views, links, masks.rows)
            for mixed in stages(problem, views, links, masks, plan, seed):
                logits = calibrated(mixed.logits, masks, problem, plan)
                logits[:, :, remote] *= REMOTE_CONFIDENCE
                beliefs = logits[0].softmax(dim=0).T.numpy()
                held_out = masks.held_out(logits).softmax(dim=1).numpy()
                if selection.prefers(beliefs, _held_out_accuracy(held_out, masks)):
                    kept = beliefs, held_out, mixed.reliance
        beliefs, held_out, reliance = kept
        beliefs = np.where(problem.labels[:, None] >= 0, problem.one_hot, beliefs)
        edges = None if graph is None else EdgeScores(graph.edges, graph.agreement(beliefs))
        return Fit(
            beliefs,
            Students.fit(views, graph, beliefs, rng) if views else NeighbourVote(beliefs, None, Euclidean()),
            selection.history,
            edges,
            separation(problem.features, beliefs),
            _explanation(reliance, beliefs, edges),
            held_out,
        )

    def _plan(self) -> Plan:
        if isinstance(self.effort, Plan):
            return self.effort
        if self.effort not in EFFORTS:
            raise InputError(f"Unknown effort {self.effort!r}; choose from {', '.join(EFFORTS)}.")
        return EFFORTS[self.effort]


def _held_out_accuracy(held_out: np.ndarray, masks: Masks) -> dict[str, float]:
    right = (held_out.argmax(axis=1) == masks.codes)[masks.scored]
    return {"held_out_accuracy": float(right.mean())} if len(right) else {}


def _explanation(reliance: Counter[str], probabilities: np.ndarray, edges: EdgeScores | None) -> str:
    total = reliance.total()
    parts = [
        f"{source} {weight / total:.0%}" for source, weight in reliance.most_common() if weight > 0.02 * total
    ]
    text = f"Relied on {', '.join(parts)}" if parts else "Nothing predicted the held-out labels"
    text = text.replace(" 100%", " alone")
    if edges is not None and len(edges.pairs):
        heads, tails = probabilities.argmax(axis=1)[edges.pairs].T
        share = np.mean(heads != tails)
        text += f"; about {share:.0%} of links " + (
            "look misleading" if share < 0.5 else "join different classes"
        )
    return text + "."
