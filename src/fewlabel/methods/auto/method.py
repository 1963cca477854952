"""Auto: ask a panel of learners, mix their opinions on held-out labels, and let them teach each other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from fewlabel.errors import InputError
from fewlabel.methods.auto.consistency import consistent_network
from fewlabel.methods.auto.learners import standardised
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.mixing import Mix, Opinion, mix
from fewlabel.methods.auto.panel import panel
from fewlabel.methods.auto.plan import EFFORTS, Plan
from fewlabel.methods.auto.shares import log_shares
from fewlabel.methods.auto.student import Students
from fewlabel.methods.auto.views import FeatureView, LinkView, feature_views, link_view
from fewlabel.methods.base import EdgeScores, Fit, Problem
from fewlabel.methods.vote import Euclidean, NeighbourVote
from fewlabel.nn.training import seeded
from fewlabel.progress import track

ANCHOR = 0.35
SHARPNESS = 5.0


@dataclass(frozen=True)
class Auto:
    """`effort` is "fast", "normal" or "best". docs/auto.md explains the stages."""

    effort: str | Plan = "normal"

    def fit(self, problem: Problem, seed: int) -> Fit:
        if isinstance(self.effort, str) and self.effort not in EFFORTS:
            raise InputError(f"Unknown effort {self.effort!r}; choose from {', '.join(EFFORTS)}.")
        plan = EFFORTS[self.effort] if isinstance(self.effort, str) else self.effort
        rng, history, best = np.random.default_rng(seed), [], 0.0
        with seeded(seed, problem.device):
            masks, views = Masks.of(problem, plan.folds, rng), feature_views(problem, plan.width)
            links = None if problem.graph is None else link_view(problem.graph, views, plan.link_trust, rng)
            for number, mixed in enumerate(stages(problem, views, links, masks, plan, seed)):
                logits = _calibrated(mixed.logits, masks, problem, plan)
                beliefs, held_out = (
                    logits[0].softmax(dim=0).T.numpy(),
                    masks.held_out(logits).softmax(dim=1).numpy(),
                )
                history.append({"round": number, **_held_out_accuracy(held_out, masks)})
                if (score := problem.validation_accuracy(beliefs)) is not None:
                    history[-1]["validation_accuracy"] = score
                if score is None or score >= best:
                    best, kept = score or 0.0, (beliefs, held_out, mixed.reliance)
        beliefs, held_out, reliance = kept
        probabilities = np.where(problem.labels[:, None] >= 0, problem.one_hot, beliefs)
        edges = None
        if problem.graph is not None:
            edges = EdgeScores(
                problem.graph.edges, probabilities[problem.graph.edges].prod(axis=1).sum(axis=1)
            )
        predictor = (
            Students.fit(views, problem.graph, probabilities, rng)
            if views
            else NeighbourVote(probabilities, None, Euclidean())
        )
        explanation = _explanation(reliance, probabilities, edges)
        return Fit(
            probabilities, predictor, tuple(history), edges, explanation=explanation, held_out=held_out
        )


def stages(
    problem: Problem, views: list[FeatureView], links: LinkView | None, masks: Masks, plan: Plan, seed: int
) -> Iterator[Mix]:
    members = panel(views, links, masks, plan, problem.device, seed)
    from_labels = [member for member in members if not member.co_trained]
    first = [
        Opinion(m.source, m.prior, standardised(m.learn()))
        for m in track(from_labels, "Learning from the labels")
    ]
    mixed = mix(first, masks)
    yield mixed
    # The learners from labels stay in the mix, as an anchor against drifting off with the crowd.
    opinions = anchor = [replace(opinion, prior=opinion.prior * ANCHOR) for opinion in first]
    for _ in track(range(plan.rounds), "Co-training"):
        beliefs = _sharpened(mixed.logits, masks)
        taught = [
            Opinion(m.source, m.prior * (1 - ANCHOR), standardised(m.learn(beliefs, masks)))
            for m in members
            if m.co_trained
        ]
        opinions = anchor + taught
        mixed = mix(opinions, masks)
        yield mixed
    if plan.network and views and links:
        beliefs = _calibrated(mixed.logits, masks, problem, plan).softmax(dim=1)
        scores = consistent_network(views[0].wide, links.trusted, beliefs, masks, problem.device)
        yield mix([*opinions, Opinion(links.source, links.trust, standardised(scores))], masks)


def _calibrated(logits: Tensor, masks: Masks, problem: Problem, plan: Plan) -> Tensor:
    # Confidence that few held-out labels or none have checked is cut by up to half.
    caution = 1 - 0.5 / (1 + np.count_nonzero(masks.scored) / 4)
    logits = caution * logits
    return logits + log_shares(logits, masks, problem.class_shares) if plan.shares else logits


def _sharpened(logits: Tensor, masks: Masks) -> Tensor:
    spread = (logits - logits.mean(dim=1, keepdim=True)).square().mean(dim=(1, 2), keepdim=True).sqrt()
    return masks.clamped((logits * (SHARPNESS / spread.clamp_min(1e-6))).softmax(dim=1))


def _held_out_accuracy(held_out: np.ndarray, masks: Masks) -> dict[str, float]:
    right = (held_out.argmax(axis=1) == masks.codes)[masks.scored]
    return {"held_out_accuracy": float(right.mean())} if len(right) else {}


def _explanation(reliance: Counter[str], probabilities: np.ndarray, edges: EdgeScores | None) -> str:
    total = reliance.total()
    parts = [
        f"{source} {weight / total:.0%}" for source, weight in reliance.most_common() if weight > 0.02 * total
    ]
    text = f"Relied on {', '.join(parts)}" if parts else "Nothing predicted the held-out labels"
    if edges is not None and len(edges.pairs):
        heads, tails = probabilities.argmax(axis=1)[edges.pairs].T
        text += f"; about {np.mean(heads != tails):.0%} of links look misleading"
    return text + "."
