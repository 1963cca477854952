"""Fitting the temperature's coefficients: gradient descent on the calibration error of whole fits."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.priors.learning import as_coefficients, problems
from fewlabel.evidence.evidence import Evidence
from fewlabel.methods import Auto
from fewlabel.methods.auto import temperature
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.temperature import temperature_terms
from fewlabel.runtime.devices import one_blas_thread

CUTS_A_SOURCE, DRAWS, TESTED = 8, 4, 800
STEPS, BATCH, STEP = 400, 32, 0.15


@one_blas_thread()
def fits_of(number):
    """For each draw of the labels: the terms, some rows' logits before the temperature, and their classes."""
    found, drawn = [], list(problems(number))[:DRAWS]
    _, data, first = drawn[0]
    # One label a class has coefficients of its own, so every cut gets such a draw.
    one_each = replace(first, evidence=Evidence(data.per_class(1, 10 + number), first.classes))
    for problem in [one_each, *(own for *_, own in drawn)]:
        with patch.object(temperature, "temperature_terms", wraps=temperature_terms) as asked:
            Auto(Plan(brief_metric=True)).fit(
                replace(problem, evidence=replace(problem.evidence, closed=True)), 0
            )
        rows = np.random.default_rng(0).permutation(data.hidden(problem.labels))[:TESTED]
        logits = asked.call_args.args[0][0][:, rows]
        found.append((temperature_terms(*asked.call_args.args), logits.numpy(), data.y[rows]))
    return found


def learned(fits):
    names = sorted({name for terms, _, _ in fits for name in terms})
    design = torch.tensor([[terms.get(name, 0.0) for name in names] for terms, _, _ in fits])
    values, rng = torch.zeros(len(names), requires_grad=True), np.random.default_rng(0)
    optimiser = torch.optim.Adam([values], STEP)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for batch in rng.integers(len(fits), size=(STEPS, BATCH)):
        optimiser.zero_grad()
        sum(_calibration_error((design[own] @ values).exp(), *fits[own][1:]) for own in batch).backward()
        optimiser.step(), schedule.step()
    return as_coefficients(names, values)


def _calibration_error(scale, logits, truth):
    confidence, predicted = (scale * torch.tensor(logits)).softmax(dim=0).max(dim=0)
    bins, right = (15 * confidence.detach()).long().clamp_max(14), predicted == torch.tensor(truth)
    return torch.zeros(15).index_add(0, bins, confidence - right.float()).abs().sum() / len(truth)
