"""Cheap learners on the given labels. Each gives scores that assume equal class sizes."""

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.features import Matrix
from fewlabel.graph import Graph
from fewlabel.graph.propagate import fixed_point
from fewlabel.graph.sparse import to_torch
from fewlabel.methods.auto.masks import Masks, as_columns, from_columns
from fewlabel.methods.linear import least_squares

LANDMARKS = 400


def ridge(points: Matrix, masks: Masks, penalty: float = 1.0) -> Tensor:
    """Least squares on the labels, with every class weighing the same."""
    weights = (masks.shown / masks.shown.sum(dim=2, keepdim=True).clamp_min(1)).sum(dim=1, keepdim=True)
    targets, weights = as_columns(masks.shown), as_columns(weights.expand_as(masks.shown))
    slopes, intercepts = least_squares(points[masks.rows], targets, weights, penalty)
    return from_columns(to_torch(points) @ slopes + intercepts, masks)


def curved(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Features whose dot products are a Gaussian kernel (Nystrom's method), so that `ridge` can bend."""
    rows = torch.tensor(points / max(float(points.var(axis=0).sum()), 1e-12) ** 0.5)
    landmarks = rows[rng.permutation(len(rows))[:LANDMARKS]]
    inner = torch.cdist(landmarks.double(), landmarks.double()).square_().neg_().exp_()
    root = torch.linalg.cholesky(inner + 1e-3 * torch.eye(len(inner))).inverse().float()
    return (torch.cdist(rows, landmarks).square_().neg_().exp_() @ root.T).numpy()


def diffusion(graph: Graph, masks: Masks, keep: float, device: str) -> Tensor:
    """Poisson learning in which each class has the same total source, however many labels it has.

    A component with no label gets zeros: no opinion.
    """
    labels, components = masks.shown.permute(2, 0, 1), torch.tensor(graph.components, dtype=torch.int64)
    counts = labels.new_zeros(int(components.max()) + 1, *labels.shape[1:]).index_add_(
        0, components[masks.rows], labels
    )
    present, own = (counts > 0) / (counts > 0).sum(dim=2, keepdim=True).clamp_min(1), components[masks.rows]
    shares = labels / counts[own].clamp_min(1)
    degrees = np.where(graph.degrees > 0, graph.degrees, np.inf)
    roots = torch.tensor(degrees[:, None] ** 0.5, dtype=torch.float32)
    source = torch.zeros(graph.size, masks.count * masks.classes)
    balanced = shares - shares.sum(dim=2, keepdim=True) * present[own]
    source[masks.rows] = balanced.flatten(1) / roots[masks.rows]
    scores = fixed_point(graph, keep, source, 2e-3, device)
    # Sources balance within a component, so one whose labels all agree has none: it is sure of their class.
    sure = from_columns((present == 1).flatten(1).float()[components], masks)
    return standardised(from_columns(scores / roots, masks)).add_(sure, alpha=2 * masks.classes**0.5)


def trees(values: np.ndarray, masks: Masks, seed: int) -> Tensor:
    """Trees find thresholds that the other learners smooth over. Boosting grows a tree for each class in
    each step, so many classes get a forest instead."""
    from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier

    model = ExtraTreesClassifier(40, max_features=0.3, random_state=seed)
    if masks.classes <= 10 and len(masks.rows) >= 300:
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
    shown = (masks.labels(mask) for mask in range(masks.count))
    votes = np.stack([model.fit(values[y >= 0], y[y >= 0]).predict_proba(values).T for y in shown])
    shares = np.bincount(masks.codes) / len(masks.codes)
    return torch.tensor(np.log(votes + 0.01) - np.log(shares + 0.01)[:, None], dtype=torch.float32)


def standardised(scores: Tensor) -> Tensor:
    """Scores in units of the median row's size. Far larger rows are damped."""
    scores = scores - scores.mean(dim=1, keepdim=True)
    squares = scores.square().mean(dim=1, keepdim=True)
    sample = squares[:, :, :: squares.shape[2] // 2000 + 1]
    typical = sample.masked_fill(sample == 0, torch.nan).nanmedian(dim=2, keepdim=True).values.nan_to_num(1)
    return scores.mul_(torch.lerp(typical, squares, 0.25).rsqrt_())
