"""Auto as a method: run the stages, keep one, and say what it relied on."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewlabel.errors import InputError
from fewlabel.graph import Graph
from fewlabel.methods.auto import large
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.panel import panel
from fewlabel.methods.auto.plan import EFFORTS, Plan
from fewlabel.methods.auto.shortlists import fit_shortlists
from fewlabel.methods.auto.stages import calibrated, stages
from fewlabel.methods.base import EdgeScores, Fit, Method, Problem, Selection
from fewlabel.methods.column_weights import separation
from fewlabel.methods.distillation import distilled
from fewlabel.model.heads import Deferred, LinkVote, Predictor
from fewlabel.model.spaces import Lengths, Space
from fewlabel.runtime.devices import seeded
from fewlabel.views.overview import Overview, overview
from fewlabel.views.spaces import fit_spaces
from fewlabel.views.views import Views, views_of

# The share of the weight at which a source is worth naming, and keeping in the head.
NOTABLE = 0.02
# Weights that add up to less leave every row near the class shares.
LEAST_WEIGHT = 0.25


@dataclass(frozen=True)
class Auto:
    """`effort` is "fast", "normal" or "best". docs/auto.md explains the stages."""

    effort: str | Plan = "normal"

    def fit(self, problem: Problem, seed: int) -> Fit:
        return self._fit_large(problem, seed) if large.is_large(problem) else self._fit_whole(problem, seed)

    def views(self, problem: Problem) -> Views | Overview:
        """What it has found out about every row without the labels."""
        plan = self.plan
        return (
            overview(problem.dataset)
            if large.is_large(problem)
            else views_of(problem.dataset, plan.width, plan.link_trust)
        )

    def _fit_large(self, problem: Problem, seed: int) -> Fit:
        rows, graph = large.sample_rows(problem), problem.graph
        brief = Auto(self.plan.brief)
        if graph is None:
            return large.fit_on_sample(brief, problem, rows, seed)
        fit = large.fit_on_sample(
            brief, Problem(overview(problem.dataset).links_as_features, problem.evidence), rows, seed
        )
        fit = large.with_spread_labels(fit, problem, seed)
        beliefs = problem.evidence.clamp(fit.probabilities)
        edges = _agreement(graph, beliefs)
        predictor = Deferred(partial(_large_head, problem, rows, self.plan.width, beliefs))
        explanation = fit.explanation.removesuffix(".") + _doubt_in_words(beliefs, edges) + "."
        return replace(fit, predictor=predictor, edges=edges, explanation=explanation)

    def _fit_whole(self, problem: Problem, seed: int) -> Fit:
        evidence, graph = problem.evidence, problem.graph
        rng, selection = np.random.default_rng(seed), Selection(problem)
        plan = self.plan.lighter if len(evidence.hidden) else self.plan
        views = views_of(problem.dataset, plan.width, plan.link_trust)
        with seeded(seed, problem.device):
            rounds = (
                [fit_shortlists(problem, views, plan, rng)]
                if large.needs_shortlists(problem)
                else _rounds(problem, views, plan, rng, seed)
            )
            for latest in rounds:
                if selection.prefers(latest[0], _held_out_accuracy(latest[1], problem)):
                    beliefs, held_out, reliance = latest
        edges = _agreement(graph, evidence.clamp(beliefs))
        return Fit(
            beliefs,
            Deferred(partial(_head, problem, _spaces_for_head(views, reliance), beliefs)),
            selection.history,
            edges,
            separation(problem.features, beliefs),
            f"{_reliance_in_words(reliance)}{_doubt_in_words(beliefs, edges)}.",
            held_out,
        )

    @property
    def plan(self) -> Plan:
        if isinstance(self.effort, Plan):
            return self.effort
        if self.effort not in EFFORTS:
            raise InputError(f"Unknown effort {self.effort!r}; choose from {', '.join(EFFORTS)}.")
        return EFFORTS[self.effort]


def auto_like(method: Method) -> Auto:
    """Suggestions, reasons and live updates rest on Auto's views, whatever the method."""
    return method if isinstance(method, Auto) else Auto()


def _rounds(
    problem: Problem, views: Views, plan: Plan, rng: np.random.Generator, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray, Counter[str]]]:
    """After each stage: all rows' probabilities, the labelled ones' when hidden, and each source's weight."""
    masks = Masks.of(problem, plan.folds, rng)
    members = panel(problem.dataset, views, masks, plan, seed)
    every = stages(problem, views, members, masks, plan, seed)
    # A fold of an evaluation keeps no history, and has no validation labels to choose a stage by.
    for mixed in deque(every, maxlen=1) if len(problem.evidence.hidden) else every:
        logits = calibrated(mixed.logits, views, masks, problem, plan)
        beliefs = logits[0].softmax(dim=0).T.contiguous()
        yield beliefs.numpy(), masks.held_out(logits).softmax(dim=1).numpy(), mixed.reliance


def _held_out_accuracy(held_out: np.ndarray, problem: Problem) -> dict[str, float]:
    right = (held_out.argmax(axis=1) == problem.evidence.codes)[problem.scored]
    return {"held_out_accuracy": float(right.mean())} if len(right) else {}


def _agreement(graph: Graph | None, beliefs: np.ndarray) -> EdgeScores | None:
    return None if graph is None else EdgeScores(graph.edges, graph.agreement(beliefs))


def _spaces_for_head(views: Views, reliance: Counter[str]) -> list[Space | Lengths]:
    sizes, spaces = views.sizes, list[Space | Lengths](view.space for view in views.features)
    if sizes and sizes.lengths and reliance[sizes.source] > NOTABLE * reliance.total():
        spaces.append(sizes.lengths)
    return spaces


def _head(problem: Problem, spaces: Sequence[Space | Lengths], beliefs: np.ndarray) -> Predictor:
    return (
        distilled(spaces, problem.features, problem.graph, beliefs) if problem.features else LinkVote(beliefs)
    )


def _large_head(problem: Problem, rows: np.ndarray, width: int, beliefs: np.ndarray) -> Predictor:
    spaces = fit_spaces(problem.dataset.among(rows), width) if problem.features else ()
    return _head(problem, [own.space for own in spaces], beliefs)


def _reliance_in_words(reliance: Counter[str]) -> str:
    total = reliance.total()
    parts = [
        f"{source} {weight / total:.0%}"
        for source, weight in reliance.most_common()
        if weight > NOTABLE * total
    ]
    text = (
        f"Relied on {', '.join(parts)}" if total > LEAST_WEIGHT else "Nothing predicted the held-out labels"
    )
    return text.replace(" 100%", " alone")


def _doubt_in_words(probabilities: np.ndarray, edges: EdgeScores | None) -> str:
    if edges is None or not len(edges.pairs):
        return ""
    heads, tails = probabilities.argmax(axis=1)[edges.pairs].T
    share = np.mean(heads != tails)
    return f"; about {share:.0%} of links {'look misleading' if share < 0.5 else 'join different classes'}"
