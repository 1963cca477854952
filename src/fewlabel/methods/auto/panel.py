"""Which learners get a say on which views, and how much before any label is consulted.

A prior is a share of the view's say. Those of the learners from labels add up to about 1, and so do those
of the co-trained ones. They only matter while labels are few: held-out labels soon overrule them.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fewlabel.methods.auto import metric
from fewlabel.methods.auto.co_learners import AgreeingLinks, ClassMeans, LinkPattern
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.learners import Ridge, curved, trees
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.plan import Plan
from fewlabel.model.spaces import Ranks
from fewlabel.views.dataset import Dataset
from fewlabel.views.feature_view import FeatureView
from fewlabel.views.link_view import LinkView
from fewlabel.views.views import Views

LINKS = "links"
LEAST_FOR_TREES = 50
NEAR = 0.92


@dataclass(frozen=True, eq=False)
class Member:
    """A learner from masks or, if `co_trained`, from beliefs about all rows and masks.

    `name` is unique in the panel, and `source` says in plain words what it rests on.
    """

    name: str
    prior: float
    learn: Callable[..., Any]
    co_trained: bool = False
    source: str = ""


def panel(dataset: Dataset, views: Views, masks: Masks, plan: Plan, seed: int) -> list[Member]:
    features, links, members = views.features, views.links, list[Member]()
    for number, (view, share) in enumerate(zip(features, feature_shares(views), strict=True)):
        own = (
            _table_members(dataset, view, masks, plan, seed)
            if view.space.narrow
            else _wide_members(dataset, view, masks)
        )
        members += [
            replace(m, name=f"{m.name} {number}", prior=m.prior * share, source=view.space.name) for m in own
        ]
    if links is not None:
        own = _link_members(dataset, links, bool(features))
        members += [
            replace(m, prior=m.prior * link_share(views), source=m.source or links.source) for m in own
        ]
    return members


def link_share(views: Views) -> float:
    """Links share the prior with the features as far as they are trusted."""
    return 0.0 if views.links is None else 0.9 * views.links.trust**0.5 if views.features else 1.0


def feature_shares(views: Views) -> list[float]:
    total = sum(view.space.prior for view in views.features)
    return [(1 - link_share(views)) * view.space.prior / total for view in views.features]


def reliance_of(members: list[Member], weights: dict[str, float]) -> Counter[str]:
    """The weight of each source."""
    reliance = Counter[str]()
    for member in members:
        reliance[member.source] += weights.get(member.name, 0)  # type: ignore[assignment]
    return reliance


def _wide_members(dataset: Dataset, view: FeatureView, masks: Masks) -> Iterator[Member]:
    """Among many dimensions, classes are flat and neighbours unreliable, so linear learners lead."""
    plain = view.plain if isinstance(view.plain, np.ndarray) else view.wide
    yield Member("ridge", 0.45, Ridge(plain))
    yield Member("smoothed ridge", 0.43, Ridge(view.smoothed))
    yield Member("far diffusion", 0.12, Diffusion(view.neighbours, _far(masks), dataset.device))
    means, smoothed = dataset.once(view, lambda: (ClassMeans.of(view.compact), ClassMeans.of(view.smoothed)))
    yield Member("means", 0.5, means, co_trained=True)
    yield Member("smoothed means", 0.5, smoothed, co_trained=True)


def _table_members(
    dataset: Dataset, view: FeatureView, masks: Masks, plan: Plan, seed: int
) -> Iterator[Member]:
    """Among few dimensions, classes bend and neighbours are reliable, so diffusion leads."""
    bent, means = dataset.once(
        view,
        lambda: (curved(view.compact, np.random.default_rng(dataset.seed)), ClassMeans.of(view.denoised)),
    )
    # With many labels, each cluster has its own, and those from afar only blur it.
    near = 0.6 * (masks.per_class - 1) / (masks.per_class + 4)
    yield Member("ridge", 0.1, Ridge(view.wide))
    yield Member("kernel ridge", 0.1, Ridge(bent, 0.05))
    yield Member("smoothed ridge", 0.1, Ridge(view.smoothed))
    yield Member("far diffusion", 0.7 - near, Diffusion(view.neighbours, _far(masks), dataset.device))
    yield Member("near diffusion", near, Diffusion(view.neighbours, NEAR, dataset.device))
    if isinstance(view.space.rescale, Ranks) and view.space.rescale.screened:
        # Screening can be wrong, so the labels get a way round it.
        yield Member("unscreened ridge", 0.05, Ridge(view.plain))
    yield Member("means", 0.25, means, co_trained=True)
    yield Member("neighbours", 0.2, AgreeingLinks(view.neighbours), co_trained=True)
    if not isinstance(view.plain, np.ndarray):
        return
    if plan.trees and len(masks.rows) >= max(LEAST_FOR_TREES, 4 * masks.classes):
        yield Member("trees", 0.15, partial(trees, view.plain, seed))
    learner, device = metric.BRIEF_LEARNER if plan.brief_metric else metric.LEARNER, dataset.device
    if plan.metric and metric.metric_helps(learner, view.wide, masks, device, seed):
        yield Member(
            "metric", 1.0, partial(metric.learned_metric, learner, view.wide, _far(masks), device, seed)
        )


def _link_members(dataset: Dataset, links: LinkView, has_features: bool) -> Iterator[Member]:
    """Smoothed features carry most of what links say; without features, diffusion does."""
    smooth, walk = (0.8, 0.2 * links.trust) if has_features else (0.2, 0.8)
    means, agreeing, pattern = dataset.once(
        links, lambda: (ClassMeans.of(links.smoothed), AgreeingLinks(links.trusted), LinkPattern(links.given))
    )
    diffusion = Diffusion(links.given, link_keep(has_features), dataset.device)
    yield Member("light linked ridge", smooth / 2, Ridge(links.smoothed, 0.3))
    yield Member("heavy linked ridge", smooth / 2, Ridge(links.smoothed, 3.0))
    yield Member("ridge on neighbours", 0.03, Ridge(links.around))
    yield Member("link diffusion", (2 if has_features else 1) * walk, diffusion, source=LINKS)
    yield Member("linked means", smooth, means, co_trained=True)
    yield Member("agreeing links", walk, agreeing, co_trained=True, source=LINKS)
    yield Member("link pattern", 0.05, pattern, co_trained=True, source=LINKS)


def link_keep(has_features: bool) -> float:
    """Features cover the long range; without them, labels must travel it."""
    return 0.98 if has_features else 0.998


def _far(masks: Masks) -> float:
    """A label need only reach as far as the next one."""
    return 1 - float(np.clip(len(masks.rows) / masks.size / 8, 0.0001, 0.3))
