"""Cheap learners on the given labels. Each gives scores that assume equal class sizes."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph.sparse import to_torch
from fewlabel.methods.auto.masks import Masks, from_columns
from fewlabel.methods.linear import least_squares, linear_scores
from fewlabel.runtime.tasks import THREAD_ROWS, in_threads

LANDMARKS = 400


@dataclass(frozen=True, eq=False)
class Ridge:
    """Least squares on the labels, with every class weighing the same. `rounded` stands in for the points
    in the scoring of all rows."""

    points: Matrix
    penalty: float = 1.0
    rounded: Tensor | None = None

    def __call__(self, masks: Masks) -> Tensor:
        weights = (masks.shown / masks.shown.sum(dim=2, keepdim=True).clamp_min(1)).sum(dim=1).T
        targets = masks.shown.permute(2, 0, 1).contiguous()
        slopes, intercepts = least_squares(self.points[masks.rows], targets, weights, self.penalty)
        rows = to_torch(self.points) if self.rounded is None else self.rounded
        return from_columns(linear_scores(rows, slopes.T, intercepts), masks)


def curved(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Features whose dot products are a Gaussian kernel (Nystrom's method), so that `Ridge` can bend."""
    rows = torch.tensor(points / max(float(points.var(axis=0).sum()), 1e-12) ** 0.5)
    landmarks = rows[torch.from_numpy(rng.permutation(len(rows))[:LANDMARKS])]
    inner = torch.cdist(landmarks.double(), landmarks.double()).square_().neg_().exp_()
    root = torch.linalg.cholesky(inner + 1e-3 * torch.eye(len(inner))).inverse().float()
    return (torch.cdist(rows, landmarks).square_().neg_().exp_() @ root.T).numpy()


def trees(values: np.ndarray, count: int, seed: int, masks: Masks) -> Tensor:
    """Trees find thresholds that the other learners smooth over. Boosting grows a tree for each class in
    each step, so many classes get a forest of `count` instead."""
    from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

    boosted, each = masks.classes <= 10 and len(masks.rows) >= 300, range(1, masks.count)

    def votes_of(mask: int) -> np.ndarray:
        model = ExtraTreesClassifier(count, max_features=0.3, random_state=seed)
        if boosted:
            model = HistGradientBoostingClassifier(
                max_iter=40,
                learning_rate=0.2,
                l2_regularization=1,
                max_leaf_nodes=15,
                min_samples_leaf=5,
                max_features=0.3,
                early_stopping=False,
                random_state=seed,
            )
        y = masks.labels(mask)
        return model.fit(values[y >= 0], y[y >= 0]).predict_proba(values).T

    # Boosting has threads of its own, and on few rows a forest's time is Python's.
    votes = np.stack(
        list(map(votes_of, each)) if boosted or len(values) < THREAD_ROWS else in_threads(votes_of, each)
    )
    shares = np.bincount(masks.codes) / len(masks.codes)
    return (bagged(torch.tensor(votes)) + 0.01).div_(torch.tensor(shares + 0.01)[:, None]).log_().float()


def bagged(of_folds: Tensor) -> Tensor:
    """For a costly learner, the mask with all labels takes the mean of the others."""
    return torch.cat([of_folds.mean(dim=0, keepdim=True), of_folds])


def standardised(scores: Tensor) -> Tensor:
    """Scores in units of the median row's size. Far larger rows are damped."""
    scores = scores - scores.mean(dim=1, keepdim=True)
    squares = scores.square().mean(dim=1, keepdim=True)
    sample = squares[:, :, :: squares.shape[2] // 2000 + 1]
    typical = sample.masked_fill(sample == 0, torch.nan).nanmedian(dim=2, keepdim=True).values.nan_to_num(1)
    return scores.mul_(torch.lerp(typical, squares, 0.25).rsqrt_())
