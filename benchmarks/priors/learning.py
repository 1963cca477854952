"""Fitting the priors: gradient descent on the error that they give alone, through the co-training."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from benchmarks.priors.tasks import draw_data, draw_labels
from fewlabel import Classifier
from fewlabel.evidence.evidence import Evidence
from fewlabel.methods.auto.co_learners import sharpened
from fewlabel.methods.auto.learners import standardised
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.mixing import TOTAL
from fewlabel.methods.auto.panel import candidates
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.shares import log_shares
from fewlabel.methods.base import Problem
from fewlabel.runtime.devices import one_blas_thread
from fewlabel.views.priors import score
from fewlabel.views.views import views_of

PLAN, DRAWS = replace(Plan().brief, folds=3), 5
EPOCHS, BATCH, STEP, DECAY = 2, 16, 0.08, 2e-5
SCALES = (0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.4, 2, 3)


@dataclass(frozen=True, eq=False)
class Task:
    """`terms` are those of the `first` opinions, and then of the co-trained `learners`."""

    source: str
    terms: list
    first: Tensor
    learners: list
    masks: Masks
    tested: np.ndarray
    truth: np.ndarray


def problems(number):
    """One data set, with several draws of its labels."""
    source, data = draw_data(number)
    dataset, rng = Classifier().encoded(data.x, len(data.y), data.edges, 0)[1], np.random.default_rng(number)
    for _ in range(DRAWS):
        yield source, data, Problem(dataset, Evidence(draw_labels(data, rng), data.y.max() + 1))


@one_blas_thread()
def tasks_of(number):
    tasks = []
    for source, data, problem in problems(number):
        masks = Masks.of(problem, PLAN.folds, np.random.default_rng(number))
        offered = candidates(problem.dataset, views_of(problem.dataset), masks, PLAN, number)
        built = sorted(((own, learn) for own in offered if (learn := own.kind.build())), key=_co_trained)
        first = torch.cat([standardised(learn(masks))[:1] for own, learn in built if not own.kind.co_trained])
        learners, tested = [learn for _, learn in built[len(first) :]], data.hidden(problem.labels)
        terms = [own.terms for own, _ in built]
        tasks.append(Task(source, terms, first.half(), learners, masks.only(0), tested, data.y[tested]))
    return tasks


def _co_trained(pair):
    return pair[0].kind.co_trained


def logits_of(task, scores):
    """Auto's stages with the mixing weights held at their prior. `scores` are its logarithms."""
    count, first = len(task.first), task.first.float()
    logits = torch.tensordot(TOTAL * scores[:count].softmax(dim=0), first, 1)[None]
    weights = TOTAL * scores.softmax(dim=0)
    anchor = torch.tensordot(weights[:count], first, 1)
    for _ in range(Plan().rounds):
        beliefs = sharpened(logits, task.masks)
        taught = torch.cat([standardised(learn(beliefs, task.masks)) for learn in task.learners])
        logits = (anchor + torch.tensordot(weights[count:], taught, 1))[None]
    return (logits + log_shares(logits.detach(), task.masks, None))[0, :, task.tested]


@torch.no_grad()
def accuracy(task, coefficients):
    scores = torch.tensor([score(own, coefficients) for own in task.terms], dtype=torch.float32)
    return 100 * float(np.mean(logits_of(task, scores).argmax(dim=0).numpy() == task.truth))


def learned(tasks, seed=0, start=None):
    """The coefficients, as priors.json has them. From a `start`, it takes fewer and shorter steps."""
    epochs, step = (EPOCHS, STEP) if start is None else (1, STEP / 4)
    names = sorted({name for task in tasks for own in task.terms for name in own})
    designs = [torch.tensor([[own.get(name, 0.0) for name in names] for own in task.terms]) for task in tasks]
    values = torch.tensor([score({name: 1.0}, start or {}) for name in names], requires_grad=True)
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(tasks)) for _ in range(epochs)])
    batches = np.array_split(order, len(order) // BATCH)
    optimiser = torch.optim.Adam([values], step)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for batch in batches:
        gradients = [_gradient(tasks[own], designs[own], values) for own in batch]
        values.grad = torch.stack(gradients).mean(dim=0) + 2 * DECAY * values.detach()
        optimiser.step(), schedule.step()
    return as_coefficients(names, values)


def as_coefficients(names, values):
    coefficients = {}
    for (row, name), value in zip(names, values.tolist(), strict=True):
        coefficients.setdefault(row, {})[name] = round(value, 2)
    return coefficients


def _gradient(task, design, values):
    """Of the Brier score at the best temperature, since held-out labels will set the scale.

    It is clipped, since co-training can tip a task either way.
    """
    # The learners work in place, so the backward pass gets copies.
    with torch.autograd.graph.saved_tensors_hooks(lambda own: own.detach().clone(), lambda own: own):
        logits = logits_of(task, design @ values)
        scale = min(SCALES, key=lambda own: _brier(own * logits.detach(), task.truth))
        gradient = torch.autograd.grad(_brier(scale * logits, task.truth), values)[0].nan_to_num()
    return gradient / (gradient.norm() / 0.3).clamp_min(1)


def _brier(logits, truth):
    chances = logits.softmax(dim=0)
    return (chances.square().sum(dim=0) - 2 * chances[truth, np.arange(len(truth))]).mean()
