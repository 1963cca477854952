"""Stacking: logistic regression on other models' scores, with a prior that decides while labels are few."""

import numpy as np
from scipy.optimize import minimize

# The prior's standard deviations: of the log of the common scale, and of each class's bias.
SCALE_SPREAD, BIAS_SPREAD = 0.8, 0.5
# A weight's variance grows with its prior, from a floor that lets labels raise an unlikely opinion.
WEIGHT_SPREAD, FLOOR = 0.55, 0.1


def fit_weights(
    scores: np.ndarray, codes: np.ndarray, prior: np.ndarray, offset: bool = True, biased: bool = True
) -> np.ndarray:
    """Non-negative weights for opinions x rows x classes `scores`, then a bias for each class.

    They are the most probable ones given the labels. A common scale multiplies them all, so labels that
    nothing predicts lower the confidence and leave the weights in their prior's proportions.
    """
    count, rows, classes = scores.shape
    start = np.concatenate([prior, np.zeros(classes + 1)])
    if not rows:
        return start[:-1] if biased else prior
    variances = WEIGHT_SPREAD**2 * (prior + FLOOR)
    # The weights' sum is held fairly still, since it is the scale's business.
    precision = np.diag(1 / variances) + 9 / variances.sum()
    # Opinions assume equal classes, so `offset` allows for how common each is among the labels.
    offsets = np.log(np.bincount(codes, minlength=classes) + 1e-9)[:, None] * (offset and biased)
    flat, truth = scores.transpose(0, 2, 1).reshape(count, -1), (codes, np.arange(rows))
    tightness = np.append(np.full(classes, BIAS_SPREAD**-2), SCALE_SPREAD**-2)

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        scale = np.exp(values[-1])
        logits = scale * ((values[:count] @ flat).reshape(classes, rows) + values[count:-1, None]) + offsets
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[truth] -= 1
        slopes = scale * np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)])
        pull = np.concatenate([precision @ (values[:count] - prior), values[count:] * tightness])
        loss = np.log(totals).sum() - logits[truth].sum() + pull @ (values - start) / 2
        return loss, np.append(slopes, slopes @ values[:-1]) + pull

    bounds = [(0, None)] * count + [(None, None) if biased else (0, 0)] * classes + [(-6, 6)]
    best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4}).x
    return np.exp(best[-1]) * best[: -1 if biased else count]
