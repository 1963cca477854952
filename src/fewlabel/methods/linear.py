"""Linear models: ridge regression on features, and logistic regression on other models' scores."""

import numpy as np
from scipy.optimize import minimize
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph.diffusion import conjugate_gradients
from fewlabel.graph.sparse import Sparse, to_torch

# The prior's standard deviations: of the weights' sum, of each weight, and of each class's bias.
TOTAL_SPREAD, WEIGHT_SPREAD, BIAS_SPREAD = 0.7, 0.65, 0.5


def least_squares(points: Matrix, targets: Tensor, weights: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    """Slopes and intercepts for each column of `targets`, with its own column of row `weights`.

    `penalty` is in units of the rows' variance, so it matters less as rows are added.
    """
    rows, weights = to_torch(points), weights / weights.sum(dim=0)
    transposed = rows.transposed if isinstance(rows, Sparse) else rows.T
    variance = float((points * points).sum()) / points.shape[0] - float(np.square(points.mean(axis=0)).sum())
    strength = penalty * (variance if variance > 1e-6 else 1) / points.shape[0]

    def pulled_back(scores: Tensor) -> Tensor:
        return transposed @ (weights * (scores - (weights * scores).sum(dim=0)))

    def apply(slopes: Tensor) -> Tensor:
        return pulled_back(rows @ slopes).add_(slopes, alpha=strength)

    slopes = conjugate_gradients(apply, pulled_back(targets), tolerance=5e-3, max_steps=2000)
    return slopes, (weights * (targets - rows @ slopes)).sum(dim=0)


def fit_weights(scores: np.ndarray, codes: np.ndarray, prior: np.ndarray, offset: bool = True) -> np.ndarray:
    """Non-negative weights for opinions x rows x classes `scores`, then a bias for each class.

    They maximise the labels' likelihood under a Gaussian prior that leaves the overall scale fairly free.
    """
    count, rows, classes = scores.shape
    centre = np.concatenate([prior, np.zeros(classes)])
    if not rows:
        return centre
    covariance = np.diag(
        np.concatenate([WEIGHT_SPREAD**2 * (prior + 0.05), np.full(classes, BIAS_SPREAD**2)])
    )
    precision = np.linalg.inv(covariance + TOTAL_SPREAD**2 * np.outer(centre, centre))
    # Opinions assume equal classes, so `offset` allows for how common each is among the labels.
    offsets = np.log(np.bincount(codes, minlength=classes) + 1e-9)[:, None] * offset
    flat, truth = scores.transpose(0, 2, 1).reshape(count, -1), (codes, np.arange(rows))

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (values[:count] @ flat).reshape(classes, rows) + values[count:, None] + offsets
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        errors /= totals
        errors[truth] -= 1
        pull = precision @ (values - centre)
        loss = np.log(totals).sum() - logits[truth].sum() + pull @ (values - centre) / 2
        return loss, np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)]) + pull

    bounds = [(0, None)] * count + [(None, None)] * classes
    return minimize(objective, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4}).x
