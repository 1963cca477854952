"""Made-up data sets, each with settings drawn at random."""

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification

from benchmarks.datasets import Dataset

ROWS = 3000


def clusters(rng):
    informative, classes = rng.integers(4, 16), rng.integers(2, 7)
    redundant, idle = rng.integers(0, 2 * informative), rng.integers(0, informative)
    x, y = make_classification(
        ROWS,
        informative + redundant + idle,
        n_informative=informative,
        n_redundant=redundant,
        n_classes=classes,
        n_clusters_per_class=rng.integers(1, 3),
        class_sep=rng.uniform(0.8, 2.2),
        random_state=rng.integers(2**31),
    )
    return Dataset(x if rng.random() < 0.7 else np.exp(x / x.std(axis=0)), y)


def factors(rng):
    """Classes that differ along a few of the latent factors behind many noisy columns."""
    latent, columns, classes = rng.integers(5, 40), rng.integers(20, 400), rng.integers(2, 11)
    y = rng.integers(classes, size=ROWS)
    centres = rng.normal(size=(classes, latent)) * rng.uniform(1.5, 4) / latent**0.5
    loadings = rng.normal(size=(latent, columns)) * rng.lognormal(0, 0.6, (latent, 1)) / latent**0.5
    x = (centres[y] + rng.normal(size=(ROWS, latent))) @ loadings
    return Dataset(x + rng.uniform(0.2, 2) * rng.normal(size=x.shape), y)


def thresholds(rng):
    """Classes that are no clusters: bands of a noisy score of a few correlated columns."""
    columns, classes = rng.integers(4, 30), rng.integers(2, 4)
    x = rng.normal(size=(ROWS, 3)) @ rng.normal(size=(3, columns)) * rng.uniform(0.2, 1)
    x += rng.normal(size=x.shape)
    used = x[:, : rng.integers(1, min(columns, 8))]
    score = (used if rng.random() < 0.6 else used > 0) @ rng.normal(size=used.shape[1])
    score += rng.uniform(0.1, 0.6) * score.std() * rng.normal(size=ROWS)
    return Dataset(x, np.argsort(np.argsort(score)) * classes // ROWS)


def counts(rng):
    """Rows of very different totals, which may or may not depend on the class."""
    columns, classes = rng.integers(50, 1500), rng.integers(2, 9)
    y, shifts = rng.integers(classes, size=ROWS), rng.normal(size=(classes + 5, columns))
    shifts *= rng.random(shifts.shape) < 0.2
    logs = rng.normal(size=columns) + rng.uniform(0.5, 1.3) * shifts[y]
    rates = np.exp(logs + rng.uniform(0, 0.5) * rng.normal(size=(ROWS, 5)) @ shifts[classes:])
    by_class = rng.choice([0, 0, 0.5]) * rng.normal(size=classes)[y]
    totals = np.exp(rng.uniform(3, 6) + by_class + rng.uniform(0.2, 0.9) * rng.normal(size=ROWS))
    return Dataset(sparse.csr_array(rng.poisson(rates * (totals / rates.sum(axis=1))[:, None])), y)


def blocks(rng):
    data = rng.choice([factors, counts])(rng)
    noisy = np.where(rng.random(ROWS) < rng.uniform(0, 0.2), rng.permutation(data.y), data.y)
    return Dataset(data.x, noisy, planted_links(noisy, rng))


def planted_links(y, rng):
    """A degree-corrected stochastic block model. In a quarter of them, classes link to others."""
    classes, size = y.max() + 1, len(y)
    affinity = rng.dirichlet(np.full(classes, 0.5 if rng.random() < 0.5 else 20), classes)
    if rng.random() < 0.75:
        affinity += rng.uniform(0.3, 6) * np.eye(classes)
    activity = rng.lognormal(0, rng.uniform(0.2, 1), size)
    pairs = rng.choice(size, (int(rng.uniform(2, 10) * classes * size), 2), p=activity / activity.sum())
    return pairs[rng.random(len(pairs)) * affinity.max() < affinity[tuple(y[pairs].T)]]


GENERATORS = {own.__name__: own for own in (clusters, factors, thresholds, counts, blocks)}
