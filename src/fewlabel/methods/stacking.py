"""Stacking: logistic regression on other models' scores, with a prior that decides while labels are few."""

import numpy as np
from scipy.optimize import minimize

from fewlabel.model.heads import softmax

# The prior's standard deviations: of the log of the common scale, and of each class's bias.
SCALE_SPREAD, BIAS_SPREAD = 0.55, 0.5
# A weight's variance grows with its prior, from a floor that lets labels raise an unlikely opinion.
WEIGHT_SPREAD, FLOOR = 0.55, 0.1
# The prior odds that no opinion is of use, and that one alone is, at one of these scales.
NONE_ODDS, ALONE_ODDS, ALONE_SCALES = 0.15, 0.1, np.array([0.5, 1, 2])
# More labels overturn a prior without such help.
MOST_FOR_ALONE = 300


def fit_weights(
    scores: np.ndarray, codes: np.ndarray, prior: np.ndarray, offset: bool = True, biased: bool = True
) -> np.ndarray:
    """Non-negative weights for opinions x rows x classes `scores`, then a bias for each class.

    It is Bayesian model averaging of a mix near the `prior` and of some simple ones. Without the
    latter, a few labels could not overturn a prior that is simply wrong.
    """
    count, rows, classes = scores.shape
    if not rows:
        return np.append(prior, np.zeros(classes)) if biased else prior
    # Opinions assume equal classes, so `offset` allows for how common each is among the labels.
    offsets = np.log(np.bincount(codes, minlength=classes) + 1e-9)[:, None] * (offset and biased)
    scores = np.ascontiguousarray(scores.transpose(0, 2, 1))
    values, loss = _mix(scores, codes, prior, offsets, biased)
    # Labels of a single class tell no opinion from another.
    if biased and rows <= MOST_FOR_ALONE and np.ptp(codes):
        simple, odds = _simple_mixes(prior)
        logits = np.tensordot(simple, scores, 1) + offsets
        logits -= logits.max(axis=1, keepdims=True)
        fits = (logits[:, codes, np.arange(rows)] - np.log(np.exp(logits).sum(axis=1))).sum(axis=1)
        chances = softmax(np.append(-loss, fits + np.log(odds))[None])[0]
        values *= chances[0]
        values[:count] += chances[1:] @ simple
    return values if biased else values[:count]


def _simple_mixes(prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights of next to nothing, and of one opinion alone at each scale; and their prior odds."""
    alone = np.kron(prior.sum() * ALONE_SCALES[:, None], np.eye(len(prior)))
    return np.vstack([prior / 20, alone]), np.append(NONE_ODDS, np.full(len(alone), ALONE_ODDS / len(alone)))


def _mix(
    scores: np.ndarray, codes: np.ndarray, prior: np.ndarray, offsets: np.ndarray, biased: bool
) -> tuple[np.ndarray, float]:
    """The most probable weights and biases for opinions x classes x rows `scores`, and their loss.

    A common scale multiplies the weights, so labels that nothing predicts lower the confidence and leave
    them in their prior's proportions.
    """
    count, classes, rows = scores.shape
    start, variances = np.append(prior, np.zeros(classes + 1)), WEIGHT_SPREAD**2 * (prior + FLOOR)
    # The weights' sum is held fairly still, since it is the scale's business.
    precision = np.diag(1 / variances) + 9 / variances.sum()
    tightness = np.append(np.full(classes, BIAS_SPREAD**-2), SCALE_SPREAD**-2)
    flat, truth = scores.reshape(count, -1), (codes, np.arange(rows))

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        scale = np.exp(values[-1])
        logits = (scale * values[:count] @ flat).reshape(classes, rows) + values[count:-1, None] + offsets
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[truth] -= 1
        slopes = scale * (flat @ errors.ravel())
        pull = np.concatenate([precision @ (values[:count] - prior), values[count:] * tightness])
        loss = np.log(totals).sum() - logits[truth].sum() + pull @ (values - start) / 2
        return loss, np.concatenate([slopes, errors.sum(axis=1), [slopes @ values[:count]]]) + pull

    bounds = [(0, None)] * count + [(None, None) if biased else (0, 0)] * classes + [(-6, 6)]
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4})
    return np.append(np.exp(best.x[-1]) * best.x[:count], best.x[count:-1]), best.fun
