"""Auto as a method: run the stages, keep one, and say what it relied on."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewlabel.errors import InputError
from fewlabel.evidence.evidence import one_hot
from fewlabel.graph import Graph
from fewlabel.methods.auto import large
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.plan import EFFORTS, Plan
from fewlabel.methods.auto.stages import calibrated, stages
from fewlabel.methods.base import EdgeScores, Fit, Problem, Selection
from fewlabel.methods.column_weights import separation
from fewlabel.methods.distillation import distilled
from fewlabel.model.heads import Deferred, LinkVote, Predictor
from fewlabel.model.spaces import Space
from fewlabel.runtime.devices import seeded
from fewlabel.views.overview import Overview, overview
from fewlabel.views.spaces import fit_spaces
from fewlabel.views.views import Views, views_of

# Held-out labels say nothing about a cluster that no label is connected to.
REMOTE_CONFIDENCE = 0.2


@dataclass(frozen=True)
class Auto:
    """`effort` is "fast", "normal" or "best". docs/auto.md explains the stages."""

    effort: str | Plan = "normal"

    def fit(self, problem: Problem, seed: int) -> Fit:
        return self._fit_large(problem, seed) if large.is_large(problem) else self._fit_whole(problem, seed)

    def views(self, problem: Problem) -> Views | Overview:
        """What it has found out about every row without the labels."""
        plan = self._plan()
        return (
            overview(problem.dataset)
            if large.is_large(problem)
            else views_of(problem.dataset, plan.width, plan.link_trust)
        )

    def _fit_large(self, problem: Problem, seed: int) -> Fit:
        rows, graph = large.sample_rows(problem), problem.graph
        if graph is None:
            return large.fit_on_sample(self, problem, rows, seed)
        fit = large.fit_on_sample(
            self, Problem(overview(problem.dataset).links_as_features, problem.evidence), rows, seed
        )
        fit = large.with_spread_labels(fit, problem, seed)
        beliefs = fit.probabilities
        beliefs[problem.labelled] = one_hot(problem.labels[problem.labelled], problem.classes)
        edges = _agreement(graph, beliefs)
        predictor = Deferred(partial(_large_head, problem, rows, self._plan().width, beliefs))
        explanation = fit.explanation.removesuffix(".") + _doubt_in_words(beliefs, edges) + "."
        return replace(fit, predictor=predictor, edges=edges, explanation=explanation)

    def _fit_whole(self, problem: Problem, seed: int) -> Fit:
        plan, graph = self._plan(), problem.graph
        rng, selection = np.random.default_rng(seed), Selection(problem)
        with seeded(seed, problem.device):
            masks, views = (
                Masks.of(problem, plan.folds, rng),
                views_of(problem.dataset, plan.width, plan.link_trust),
            )
            remote = ~views.reached(masks.rows)
            for mixed in stages(problem, views, masks, plan, seed):
                logits = calibrated(mixed.logits, masks, problem, plan)
                logits[:, :, remote] *= REMOTE_CONFIDENCE
                beliefs = logits[0].softmax(dim=0).T.numpy()
                held_out = masks.held_out(logits).softmax(dim=1).numpy()
                if selection.prefers(beliefs, _held_out_accuracy(held_out, masks)):
                    kept = beliefs, held_out, mixed.reliance
        beliefs, held_out, reliance = kept
        beliefs = np.where(problem.labels[:, None] >= 0, problem.one_hot, beliefs)
        edges = _agreement(graph, beliefs)
        return Fit(
            beliefs,
            Deferred(partial(_head, problem, [view.space for view in views.features], beliefs)),
            selection.history,
            edges,
            separation(problem.features, beliefs),
            f"{_reliance_in_words(reliance)}{_doubt_in_words(beliefs, edges)}.",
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


def _agreement(graph: Graph | None, beliefs: np.ndarray) -> EdgeScores | None:
    return None if graph is None else EdgeScores(graph.edges, graph.agreement(beliefs))


def _head(problem: Problem, spaces: list[Space], beliefs: np.ndarray) -> Predictor:
    return (
        distilled(spaces, problem.features, problem.graph, beliefs) if problem.features else LinkVote(beliefs)
    )


def _large_head(problem: Problem, rows: np.ndarray, width: int, beliefs: np.ndarray) -> Predictor:
    spaces = fit_spaces(problem.dataset.among(rows), width) if problem.features else ()
    return _head(problem, [space for space, _ in spaces], beliefs)


def _reliance_in_words(reliance: Counter[str]) -> str:
    total = reliance.total()
    parts = [
        f"{source} {weight / total:.0%}" for source, weight in reliance.most_common() if weight > 0.02 * total
    ]
    text = f"Relied on {', '.join(parts)}" if parts else "Nothing predicted the held-out labels"
    return text.replace(" 100%", " alone")


def _doubt_in_words(probabilities: np.ndarray, edges: EdgeScores | None) -> str:
    if edges is None or not len(edges.pairs):
        return ""
    heads, tails = probabilities.argmax(axis=1)[edges.pairs].T
    share = np.mean(heads != tails)
    return f"; about {share:.0%} of links {'look misleading' if share < 0.5 else 'join different classes'}"
