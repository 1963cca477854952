"""Which learners get a say on which views, and how much before any label is consulted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor

from fewlabel.methods.auto.co_learners import AgreeingLinks, ClassMeans, LinkPattern
from fewlabel.methods.auto.learners import curved, diffusion, ridge, trees
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.metric import learned_metric, metric_helps
from fewlabel.methods.auto.plan import Plan
from fewlabel.model.spaces import Ranks
from fewlabel.views.feature_view import FeatureView
from fewlabel.views.link_view import LinkView

LINKS = "links"
LEAST_FOR_TREES = 50


@dataclass(frozen=True, eq=False)
class Member:
    """A learner from labels (no argument) or, if `co_trained`, from beliefs about all rows."""

    source: str
    prior: float
    learn: Callable[..., Tensor]
    co_trained: bool = False


def panel(
    views: list[FeatureView], links: LinkView | None, masks: Masks, plan: Plan, device: str, seed: int
) -> list[Member]:
    """Links share the prior with the features as far as they are trusted."""
    for_links = 0.0 if links is None else 0.9 * links.trust**0.5 if views else 1.0
    total = sum(view.space.prior for view in views)
    members: list[Member] = []
    for view in views:
        members += _feature_members(
            view, (1 - for_links) * view.space.prior / total, masks, plan, device, seed
        )
    if links is not None:
        members += _link_members(links, views, for_links, masks, device)
    return members


def _feature_members(
    view: FeatureView, share: float, masks: Masks, plan: Plan, device: str, seed: int
) -> Iterator[Member]:
    name, narrow = view.space.name, view.space.narrow
    # A label need only reach as far as the next one.
    keep = 1 - float(np.clip(len(masks.rows) / masks.size / 8, 0.0001, 0.3))
    spread = partial(diffusion, view.neighbours, masks, keep, device)
    if narrow:
        bent = curved(view.compact, np.random.default_rng(seed))
        yield Member(name, 0.1 * share, partial(ridge, view.wide, masks))
        yield Member(name, 0.1 * share, partial(ridge, bent, masks, 0.05))
        yield Member(name, 0.1 * share, partial(ridge, view.smoothed, masks))
        yield Member(name, 0.7 * share, spread)
        if isinstance(view.space.rescale, Ranks) and view.space.rescale.screened:
            # Screening can be wrong, so the labels get a way round it.
            yield Member(name, 0.05 * share, partial(ridge, view.plain, masks))
        yield Member(name, 0.25 * share, ClassMeans(view.denoised, masks), co_trained=True)
        yield Member(name, 0.2 * share, AgreeingLinks(view.neighbours), co_trained=True)
    else:
        plain = view.plain if isinstance(view.plain, np.ndarray) else view.wide
        yield Member(name, 0.45 * share, partial(ridge, plain, masks))
        yield Member(name, 0.43 * share, partial(ridge, view.smoothed, masks))
        yield Member(name, 0.12 * share, spread)
        yield Member(name, 0.5 * share, ClassMeans(view.compact, masks), co_trained=True)
        yield Member(name, 0.5 * share, ClassMeans(view.smoothed, masks), co_trained=True)
    if narrow and isinstance(view.plain, np.ndarray):
        if plan.trees and len(masks.rows) >= max(LEAST_FOR_TREES, 4 * masks.classes):
            yield Member(name, 0.15 * share, partial(trees, view.plain, masks, seed))
        if plan.metric and metric_helps(view.wide, masks, device, seed):
            yield Member(name, 1.0 * share, partial(learned_metric, view.wide, masks, keep, device, seed))


def _link_members(
    links: LinkView, views: list[FeatureView], share: float, masks: Masks, device: str
) -> Iterator[Member]:
    # Smoothed features carry most of what links say; without features, diffusion does.
    smooth, walk = (0.8, 0.2 * links.trust) if views else (0.2, 0.8)
    yield Member(links.source, smooth / 2 * share, partial(ridge, links.smoothed, masks, 0.3))
    yield Member(links.source, smooth / 2 * share, partial(ridge, links.smoothed, masks, 3.0))
    yield Member(links.source, 0.03 * share, partial(ridge, links.around, masks))
    yield Member(
        LINKS,
        (2 if views else 1) * walk * share,
        partial(diffusion, links.given, masks, 0.98 if views else 0.998, device),
    )
    yield Member(links.source, smooth * share, ClassMeans(links.smoothed, masks), co_trained=True)
    yield Member(LINKS, walk * share, AgreeingLinks(links.trusted), co_trained=True)
    yield Member(LINKS, 0.05 * share, LinkPattern(links.given), co_trained=True)
