"""Auto as a method: run the stages, keep one, and say what it relied on."""

from collections import Counter, deque
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from fewlabel.errors import InputError
from fewlabel.graph import Graph
from fewlabel.methods.auto import heads, large
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.novelty import find_novelty, with_other
from fewlabel.methods.auto.panel import panel
from fewlabel.methods.auto.plan import EFFORTS, Plan
from fewlabel.methods.auto.shortlists import fit_shortlists
from fewlabel.methods.auto.sizing import sized
from fewlabel.methods.auto.stages import calibrated, redrawn_agreement, stages
from fewlabel.methods.auto.temperature import tempered
from fewlabel.methods.base import ClassSizes, EdgeScores, Fit, Method, Novelty, Problem, Selection
from fewlabel.methods.column_weights import separation
from fewlabel.runtime.devices import seeded
from fewlabel.views.extent import fit_ranges
from fewlabel.views.overview import Overview, overview
from fewlabel.views.views import Views, views_of

# Weights that add up to less leave every row near the class shares.
LEAST_WEIGHT = 0.25


@dataclass(frozen=True)
class Auto:
    """`effort` is "fast", "normal" or "best". docs/auto.md explains the stages."""

    effort: str | Plan = "normal"

    def fit(self, problem: Problem, seed: int) -> Fit:
        fit = self._fit_large(problem, seed) if large.is_large(problem) else self._fit_whole(problem, seed)
        return fit if problem.evidence.closed else _with_far_rows(problem, fit)

    def views(self, problem: Problem) -> Views | Overview:
        """What it has found out about every row without the labels."""
        plan = self.plan
        return (
            overview(problem.dataset)
            if large.is_large(problem)
            else views_of(problem.dataset, plan.width, plan.link_trust)
        )

    def _fit_large(self, problem: Problem, seed: int) -> Fit:
        rows, graph, brief = large.sample_rows(problem), problem.graph, Auto(self.plan.brief)
        if graph is None:
            return large.extended(brief._fit_whole(problem.among(rows), seed), problem, rows)
        flat = Problem(overview(problem.dataset).links_as_features, problem.evidence)
        fit = large.extended(brief._fit_whole(flat.among(rows), seed), flat, rows)
        fit = large.with_spread_labels(fit, problem, seed)
        beliefs = problem.evidence.clamp(fit.probabilities)
        edges = _agreement(graph, beliefs)
        head, detectors = heads.for_sample(problem, rows, self.plan.width, beliefs, fit.novelty)
        explanation = fit.explanation.removesuffix(".") + _doubt_in_words(beliefs, edges) + "."
        return replace(fit, predictor=head, detectors=detectors, edges=edges, explanation=explanation)

    def _fit_whole(self, problem: Problem, seed: int) -> Fit:
        evidence, graph = problem.evidence, problem.graph
        rng, selection = np.random.default_rng(seed), Selection(problem)
        plan = self.plan.lighter if len(evidence.hidden) else self.plan
        views = views_of(problem.dataset, plan.width, plan.link_trust)
        with seeded(seed, problem.device):
            if large.needs_shortlists(problem):
                (beliefs, held_out, reliance), sizes = fit_shortlists(problem, views, plan, rng), None
                selection.prefers(beliefs, _held_out_accuracy(held_out, problem))
            else:
                beliefs, held_out, reliance, sizes = _fit_panel(problem, views, plan, selection, rng, seed)
        novelty = None if evidence.closed else _novelty(problem, plan, beliefs.mean(axis=0), rng)
        if novelty and evidence.other is not None and evidence.other < problem.classes:
            (beliefs, held_out), novelty, sizes = with_other(problem, novelty, beliefs, held_out), None, None
        edges = _agreement(graph, evidence.clamp(beliefs))
        head, detectors = heads.for_views(problem, views, reliance, beliefs, novelty)
        return Fit(
            beliefs,
            head,
            selection.history,
            edges,
            separation(problem.features, beliefs),
            f"{_reliance_in_words(reliance)}{_doubt_in_words(beliefs, edges)}.",
            held_out,
            novelty=novelty,
            detectors=detectors,
            sizes=sizes,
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


def _fit_panel(
    problem: Problem, views: Views, plan: Plan, selection: Selection, rng: np.random.Generator, seed: int
) -> tuple[np.ndarray, np.ndarray, Counter[str], ClassSizes | None]:
    """All rows' probabilities, the labelled ones' when hidden, each source's weight, and the class sizes."""
    masks, is_fold = Masks.of(problem, plan.folds, rng), bool(len(problem.evidence.hidden))
    members, one_each = panel(problem.dataset, views, masks, plan, seed), masks.count == 1 and not is_fold

    def probabilities(logits: Tensor) -> tuple[np.ndarray, np.ndarray]:
        return logits[0].softmax(dim=0).T.contiguous().numpy(), masks.held_out(logits).softmax(dim=1).numpy()

    every = stages(problem, views, members, masks, plan.longer if one_each else plan, seed)
    # A fold of an evaluation keeps no history, and has no validation labels to choose a stage by.
    for mixed in deque(every, maxlen=1) if is_fold else every:
        logits = calibrated(mixed.logits, views, masks, problem, plan)
        beliefs, held_out = probabilities(logits)
        if selection.prefers(beliefs, _held_out_accuracy(held_out, problem)):
            kept, reliance = logits, mixed.reliance
    redrawn = redrawn_agreement(kept, problem, views, members, masks, plan) if one_each else None
    logits = tempered(kept, views, masks, redrawn)
    logits, sizes = sized(logits, kept, masks, problem.evidence) if plan.shares else (logits, None)
    return *probabilities(logits), reliance, sizes


def _held_out_accuracy(held_out: np.ndarray, problem: Problem) -> dict[str, float]:
    right = (held_out.argmax(axis=1) == problem.evidence.codes)[problem.scored]
    return {"held_out_accuracy": float(right.mean())} if len(right) else {}


def _agreement(graph: Graph | None, beliefs: np.ndarray) -> EdgeScores | None:
    return None if graph is None else EdgeScores(graph.edges, graph.agreement(beliefs))


def _novelty(problem: Problem, plan: Plan, shares: np.ndarray, rng: np.random.Generator) -> Novelty | None:
    """People often label the earliest rows. So what is found with dates is looked for again without them."""
    for dataset in dict.fromkeys([problem.dataset, problem.dataset.without_dates]):
        views = views_of(dataset, plan.width, plan.link_trust)
        if not (found := find_novelty(Problem(dataset, problem.evidence), views, shares, rng)):
            break
    return found


def _with_far_rows(problem: Problem, fit: Fit) -> Fit:
    """A few rows far from all others are too few to be significant, but need no test."""
    if problem.features is None or not (ranges := fit_ranges(problem.features, problem.labelled)):
        return fit
    far, novelty = ranges.predict(problem.features, None, problem.device)[:, 0], fit.novelty
    far[problem.labelled] = 0
    if far.any():
        novelty = novelty or Novelty(far, far[problem.labelled])
        novelty = replace(novelty, rows=np.maximum(novelty.rows, far))
    return replace(fit, novelty=novelty, detectors=(*fit.detectors, ranges))


def _reliance_in_words(reliance: Counter[str]) -> str:
    total = reliance.total()
    parts = [
        f"{source} {weight / total:.0%}"
        for source, weight in reliance.most_common()
        if weight > heads.NOTABLE * total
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
