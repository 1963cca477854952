"""The labelling loop: suggestions, the honesty of `evaluate`, and suspect labels."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict

from benchmarks.auto import standardised, with_mean
from benchmarks.datasets import ALL, load
from benchmarks.harness import print_table, remembered
from fewlabel import Classifier
from fewlabel.review.intervals import wilson
from fewlabel.review.suspects import label_margins

SEEDS = (0, 1, 2)
# These two have no features for the peer's logistic regression.
WITH_FEATURES = [name for name in ALL if name not in ("lastfm_asia", "polblogs")]


def fitted(name, shown, seed, suggested=()):
    data = load(name)
    return Classifier(random_state=seed).fit(data.x, shown, graph=data.edges, suggested=suggested)


def interval(model, data, shown):
    evaluation = model.insights.evaluate()
    estimate, truth = (
        evaluation.scores["auto"].accuracy,
        data.accuracy(model.transduction_, data.hidden(shown)) / 100,
    )
    drawn = len(model.insights.problem.labelled) - len(model.suggested_)
    binomial = wilson(estimate.value, drawn)
    return {
        "holds": estimate.low <= truth <= estimate.high,
        "width": (estimate.high - estimate.low) / (binomial.high - binomial.low),
    }


@remembered
def after_two_batches(name, strategy, seed):
    """From one label a class, two batches of two labels a class or 20, whichever is more."""
    data, rng = load(name), np.random.default_rng(seed)
    shown, picked = data.per_class(1, seed), []
    size = max(20, 2 * (data.y.max() + 1))
    for _ in range(2):
        if strategy == "random":
            rows = rng.permutation(data.hidden(shown))[:size]
        elif strategy == "least confident":
            rows = np.argsort(fitted(name, shown, seed).label_distributions_.max(axis=1))[:size]
        else:
            batch = fitted(name, shown, seed, picked).insights.batch(size)
            rows, picked = batch.rows, [*picked, *batch.rows[~batch.random]]
        shown[rows] = data.y[rows]
    model = fitted(name, shown, seed, picked)
    result = {"accuracy": data.accuracy(model.transduction_, data.hidden(shown))}
    return result | (interval(model, data, shown) if strategy == "suggested" else {})


@remembered
def with_random_labels(name, seed):
    data = load(name)
    shown = data.at_random(max(60, 5 * (data.y.max() + 1)) / len(data.y), seed)
    return interval(fitted(name, shown, seed), data, shown)


def suggestions():
    strategies = ("suggested", "random", "least confident")
    rows = [
        [
            name,
            *(np.mean([after_two_batches(name, s, seed)["accuracy"] for seed in SEEDS]) for s in strategies),
        ]
        for name in ALL
    ]
    print_table("Accuracy after two batches", ["Data", *strategies], with_mean(rows))


def intervals():
    runs = {
        "Random labels": [with_random_labels(name, seed) for name in ALL for seed in SEEDS],
        "After two batches": [after_two_batches(name, "suggested", seed) for name in ALL for seed in SEEDS],
    }
    rows = (
        [
            label,
            len(own),
            100 * np.mean([run["holds"] for run in own]),
            *(f([run["width"] for run in own]) for f in (np.mean, np.max)),
        ]
        for label, own in runs.items()
    )
    print_table(
        "The 90% interval", ["Labels", "Runs", "Holds, %", "Mean width over binomial", "Largest"], rows, 2
    )


@remembered
def flipped(name, seed):
    from cleanlab.rank import get_label_quality_scores

    data, rng = load(name), np.random.default_rng(seed)
    shown, classes = data.per_class(20, seed), data.y.max() + 1
    rows = np.flatnonzero(shown >= 0)
    wrong = rng.permutation(rows)[: len(rows) // 10]
    shown[wrong] = (shown[wrong] + rng.integers(1, classes, len(wrong))) % classes
    model = fitted(name, shown, seed)
    with warnings.catch_warnings(action="ignore"):
        probabilities = cross_val_predict(
            LogisticRegression(max_iter=500), standardised(name)[rows], shown[rows], method="predict_proba"
        )
    ranks = (
        label_margins(model.insights.problem, model.insights.fit.held_out),
        -get_label_quality_scores(shown[rows], probabilities),
    )
    return [100 * average_precision_score(np.isin(rows, wrong), rank) for rank in ranks]


def suspects():
    rows = [[name, *np.mean([flipped(name, seed) for seed in SEEDS], axis=0)] for name in WITH_FEATURES]
    print_table(
        "Average precision at finding flipped labels", ["Data", "fewlabel", "cleanlab"], with_mean(rows)
    )


PARTS = (suggestions, intervals, suspects)
