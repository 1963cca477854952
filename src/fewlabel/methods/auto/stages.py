"""Auto's stages: ask a panel of learners, mix their opinions, and let them teach each other."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fewlabel.graph.sparse import as_tensor
from fewlabel.methods.auto.adapted_text import adaptable_model, adapted_text
from fewlabel.methods.auto.co_learners import sharpened
from fewlabel.methods.auto.consistency import consistent_network
from fewlabel.methods.auto.learners import standardised
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.mixing import Mix, Opinion, mix
from fewlabel.methods.auto.panel import Member
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.shares import log_shares
from fewlabel.methods.base import Problem
from fewlabel.nn.resuming import kept_step
from fewlabel.runtime.progress import track
from fewlabel.runtime.tasks import run_each
from fewlabel.views.feature_view import foremost
from fewlabel.views.views import Views

NETWORK, ADAPTED = "network", "adapted text"
# Held-out labels say nothing about a cluster that no label is connected to.
REMOTE_CONFIDENCE = 0.15
REDRAWS = 4


def stages(
    problem: Problem, views: Views, members: list[Member], masks: Masks, plan: Plan, seed: int = 0
) -> Iterator[Mix]:
    from_labels = [member for member in members if not member.co_trained]
    tasks = [partial(member.learn, masks) for member in from_labels]
    learned = run_each(_learn, tasks, "Learning from the labels", (problem, plan, masks.rows))
    first = [
        Opinion(m.name, m.prior, as_tensor(own), m.source)
        for m, own in zip(from_labels, learned, strict=True)
    ]
    mixed = mix(first, masks, plan.strict_folds)
    yield mixed

    # The learners from labels stay in the mix, as an anchor against drifting off with the crowd.
    opinions = first
    for _ in track(range(plan.rounds), "Co-training"):
        beliefs = sharpened(mixed.logits, masks)
        taught = [
            Opinion(m.name, m.prior, standardised(m.learn(beliefs, masks)), m.source)
            for m in members
            if m.co_trained
        ]
        opinions = first + taught
        mixed = mix(opinions, masks, plan.strict_folds)
        yield mixed

    if plan.adapt_text and (adapted := list(_adapted(problem, views, masks, seed))):
        opinions = opinions + adapted
        mixed = mix(opinions, masks, plan.strict_folds)
        yield mixed

    if plan.network and views.features and (links := views.links):
        beliefs = calibrated(mixed.logits, views, masks, problem, plan).softmax(dim=1)
        wide = foremost(views.features).wide
        network = partial(consistent_network, wide, links.trusted, beliefs, masks, problem.device)
        scores = as_tensor(kept_step((NETWORK, problem), partial(_learn, network)))
        yield mix([*opinions, Opinion(NETWORK, links.trust, scores, links.source)], masks, plan.strict_folds)


def _adapted(problem: Problem, views: Views, masks: Masks, seed: int) -> Iterator[Opinion]:
    """Each starts with as much say as all other learners on its text together."""
    for view in views.features:
        assert problem.features is not None
        block = problem.features.blocks[view.space.plain.blocks[0]]
        if bert := adaptable_model(block, masks, problem.device):
            learn = partial(adapted_text, bert, block, masks, seed)
            scores = kept_step((ADAPTED, block.name, problem), partial(_learn, learn))
            yield Opinion(f"{ADAPTED} {block.name}", view.space.prior, as_tensor(scores), block.name)


def _learn(learn: Callable[[], Tensor]) -> np.ndarray:
    return standardised(learn()).numpy()


def calibrated(logits: Tensor, views: Views, masks: Masks, problem: Problem, plan: Plan) -> Tensor:
    logits = caution(problem) * logits
    if plan.shares:
        logits += log_shares(logits, masks, problem.evidence)
    if len(remote := torch.from_numpy(np.flatnonzero(~views.reached(masks.rows)))):
        logits[:, :, remote] *= REMOTE_CONFIDENCE
    return logits


def redrawn_agreement(
    logits: Tensor, problem: Problem, views: Views, members: list[Member], masks: Masks, plan: Plan
) -> float:
    """A parametric bootstrap of the accuracy: take the predicted classes for true, draw each label afresh
    from its class, and fit again. Classes that are the rows' own clusters come back, and others do not."""
    predicted = masks.clamped(logits.clone().softmax(dim=1))[0].argmax(dim=0).numpy()
    rng, quick, agreements = (
        np.random.default_rng(0),
        replace(plan.lighter, network=False, adapt_text=False),
        [],
    )
    for _ in range(REDRAWS):
        rows = np.array([rng.choice(np.flatnonzero(predicted == code)) for code in masks.codes])
        *_, mixed = stages(problem, views, members, replace(masks, rows=rows), quick)
        agreements.append(np.mean(mixed.logits[0].argmax(dim=0).numpy() == predicted))
    return float(np.mean(agreements))


def caution(problem: Problem) -> float:
    """Confidence that few held-out labels or none have checked is cut by up to half."""
    return 1 - 0.5 / (1 + int(problem.scored.sum()) / 4)
