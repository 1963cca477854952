"""Which learners get a say on which views. How much, before any label is checked, is in `views/priors.py`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fewlabel.graph.structure import eigenmap
from fewlabel.methods.auto.co_learners import AgreeingLinks, ClassMeans, CountMeans, Gaussians, LinkPattern
from fewlabel.methods.auto.diffusion import Diffusion
from fewlabel.methods.auto.learners import Ridge, curved, trees
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.metric import LearnedMetric
from fewlabel.methods.auto.plan import Plan
from fewlabel.views import priors
from fewlabel.views.dataset import Dataset
from fewlabel.views.feature_view import FeatureView
from fewlabel.views.link_view import LinkView
from fewlabel.views.views import Views

Learn = Callable[..., Any]

LINKS = "links"
LEAST_FOR_TREES = 50
# Trees and the metric single out columns. More are worth their time if they span few dimensions.
MOST_SINGLED_OUT, MOST_ALIKE = 200, 300
# How much of a label is left after a step of diffusion.
NEAR, NEAR_LINKS, FAR_LINKS = 0.92, 0.8, 0.997
# A costly learner needs this share of its stage's prior.
LEAST_PRIOR = 0.025


@dataclass(frozen=True, eq=False)
class Member:
    """A learner from masks or, if `co_trained`, from beliefs about all rows and masks.

    `name` is unique in the panel, and `source` says in plain words what it rests on.
    """

    name: str
    prior: float
    learn: Learn
    co_trained: bool = False
    source: str = ""


@dataclass(frozen=True, eq=False)
class Kind:
    """A learner that is not built until it is wanted. `build` gives None if it finds itself of no use."""

    name: str
    build: Callable[[], Learn | None]
    co_trained: bool = False
    costly: bool = False
    source: str = ""


@dataclass(frozen=True, eq=False)
class Candidate:
    kind: Kind
    source: str
    terms: priors.Terms


def panel(dataset: Dataset, views: Views, masks: Masks, plan: Plan, seed: int) -> list[Member]:
    offered, members = list(candidates(dataset, views, masks, plan, seed)), []
    shares, co_trained = (
        priors.shares([own.terms for own in offered]),
        [own.kind.co_trained for own in offered],
    )
    stage_totals = np.bincount(co_trained, shares)
    for number, (own, prior) in enumerate(zip(offered, shares.tolist(), strict=True)):
        kind = own.kind
        wanted = not kind.costly or prior >= LEAST_PRIOR * stage_totals[int(kind.co_trained)]
        if wanted and (learn := kind.build()):
            members.append(Member(f"{kind.name} {number}", prior, learn, kind.co_trained, own.source))
    return members


def candidates(dataset: Dataset, views: Views, masks: Masks, plan: Plan, seed: int) -> Iterator[Candidate]:
    labels = np.log(min(masks.per_class, 100)) / 3
    for view in views.features:
        shared = priors.terms("view", **view.statistics)
        shared |= priors.terms(
            "view, by labels", **{name: labels * own for name, own in view.statistics.items()}
        )
        own = {"transitivity": 5 * view.transitivity - 2, "counts": view.space.plain.form == "counts"}
        for kind in _feature_kinds(dataset, view, masks, plan, seed):
            yield Candidate(
                kind, view.space.name, shared | priors.terms(kind.name, base=1, labels=labels, **own)
            )
    if links := views.links:
        linked = sum(view.space.prior * view.statistics["linked"] for view in views.features)
        own = {
            "trust": 2 * links.trust - 1,
            "cohesion": 2 * links.given.cohesion - 1,
            "linked": 2 * linked**0.5 - 1,
        }
        # Neither the features nor their own communities tell such links from random ones.
        random = 3 * np.exp(-(linked + links.given.cohesion + links.trust) / 0.2)
        shared = priors.terms("links", base=1, labels=labels, random=random, **own)
        for kind in _link_kinds(dataset, links, plan):
            terms = shared | priors.terms(kind.name, base=1, labels=labels, **own)
            yield Candidate(kind, kind.source or links.source, terms)
    if sizes := views.sizes:
        kind = Kind("size ridge", partial(Ridge, sizes.points))
        yield Candidate(kind, sizes.source, priors.terms(kind.name, base=1, labels=labels))


def _feature_kinds(
    dataset: Dataset, view: FeatureView, masks: Masks, plan: Plan, seed: int
) -> Iterator[Kind]:
    diffusion = partial(Diffusion, device=dataset.device, tolerance=plan.tolerance)
    kept = partial(_kept, dataset, view)
    rng = np.random.default_rng(dataset.seed)
    # A label need only reach as far as the next one.
    keep = 1 - float(np.clip(len(masks.rows) / view.studied / 8, 0.0001, 0.3))
    # In few dimensions a class may be several clusters. Only the local learners mend that, so they stay.
    flat = view.space.sphering == 1
    yield Kind("ridge", lambda: Ridge(view.wide))
    yield Kind("smoothed ridge", lambda: Ridge(view.smoothed))
    yield kept("kernel ridge", lambda: Ridge(curved(view.compact, rng), 0.05), costly=True)
    yield Kind("far diffusion", lambda: diffusion(view.neighbours, keep), costly=True)
    yield Kind("near diffusion", lambda: diffusion(view.neighbours, NEAR), costly=flat)
    taught = partial(kept, co_trained=True, costly=True)
    yield taught("means", lambda: ClassMeans.of(view.compact), costly=False)
    yield taught("denoised means", lambda: ClassMeans.of(view.denoised))
    yield taught("smoothed means", lambda: ClassMeans.of(view.smoothed))
    yield taught("eigenmap means", lambda: ClassMeans.of(eigenmap(view.neighbours)))
    yield taught("gaussians", lambda: Gaussians(view.compact))
    if sparse.issparse(view.wide):
        yield taught("count means", lambda: CountMeans(view.wide))
    yield taught("neighbours", lambda: AgreeingLinks(view.neighbours), costly=flat)
    if (plain := view.plain) is None:
        return
    # Ranks and screening can be wrong, so the labels get a way round them.
    yield Kind("plain ridge", lambda: Ridge(plain))
    if plain.shape[1] > (MOST_SINGLED_OUT if flat else MOST_ALIKE):
        return
    if plan.trees and len(masks.rows) >= max(LEAST_FOR_TREES, 4 * masks.classes):
        yield Kind("trees", lambda: partial(trees, plain, plan.forest, seed), costly=True)
    if plan.metric:
        metric = LearnedMetric(view.wide, partial(diffusion, keep=keep), plan, dataset.device, seed)
        yield Kind("metric", partial(metric.if_it_helps, masks), costly=True)


def _link_kinds(dataset: Dataset, links: LinkView, plan: Plan) -> Iterator[Kind]:
    diffusion = partial(Diffusion, links.given, device=dataset.device, tolerance=plan.tolerance)
    kept = partial(_kept, dataset, links)
    if links.own is not None:
        yield Kind("light linked ridge", lambda: Ridge(links.smoothed, 0.3))
        yield Kind("heavy linked ridge", lambda: Ridge(links.smoothed, 3.0))
        yield kept("linked means", lambda: ClassMeans.of(links.smoothed), co_trained=True)
    yield Kind("ridge on neighbours", lambda: Ridge(links.around))
    yield Kind("place ridge", lambda: Ridge(links.places), costly=True, source=LINKS)
    yield Kind("far link diffusion", lambda: diffusion(FAR_LINKS), costly=True, source=LINKS)
    yield Kind("near link diffusion", lambda: diffusion(NEAR_LINKS), source=LINKS)
    yield kept("place means", lambda: ClassMeans.of(links.places), co_trained=True, costly=True, source=LINKS)
    yield kept(
        "agreeing links", lambda: AgreeingLinks(links.trusted), co_trained=True, costly=True, source=LINKS
    )
    yield kept("link pattern", lambda: LinkPattern(links.given), co_trained=True, source=LINKS)


def _kept(dataset: Dataset, view: object, name: str, build: Callable[[], Learn], **traits: Any) -> Kind:
    """A kind whose building needs no labels, and so serves every fit."""
    return Kind(name, partial(dataset.once, (view, name), build), **traits)
