"""Rows of classes that have no label. A blank is the right answer for them."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from benchmarks.auto import SEEDS, with_mean
from benchmarks.datasets import Dataset
from benchmarks.harness import print_table, remembered, source_version
from benchmarks.jobs.sets import SETS, load_set, studied
from fewlabel.data.points import centred_units

RUNS = range(5)


def _tasks():
    """Each set of four classes or more, and how many of them have labels."""
    for name in SETS:
        classes = int(load_set(name).y.max()) + 1
        if classes >= 4:
            yield from ((name, own) for own in ((12, 40) if name == "banking77" else ((classes + 1) // 2,)))


def _drawn(name, kept, k, seed):
    """The truth, with -1 for no labelled class; the labels; and the rows to test."""
    data = load_set(name)
    classes = np.random.default_rng(seed).permutation(data.y.max() + 1)[:kept]
    truth = np.where(np.isin(data.y, classes), data.y, -1)
    shown = Dataset(None, truth).per_class(k, seed)
    return truth, shown, data.hidden(shown)


@remembered
def ours(name, kept, k, seed, version, evaluated=True):
    truth, shown, rows = _drawn(name, kept, k, seed)
    model = studied(name).fit(shown, seed)
    blank = model.label_source_[rows] == "unfamiliar"
    predicted = np.where(blank, -1, model.transduction_[rows])
    return {
        "forced": 100 * float(np.mean(model.transduction_[rows] == truth[rows])),
        "accuracy": 100 * float(np.mean(predicted == truth[rows])),
        "f1": f1_score(truth[rows], predicted, average="macro"),
        "found": bool(blank.mean() > 0.01),
        "estimate": evaluated and 100 * model.insights.evaluation.scores["auto"].accuracy.value,
    }


@remembered
def thresholded(name, kept, k, seed):
    """Logistic regression, with the best of three penalties and the best threshold, both in hindsight."""
    (truth, shown, rows), x, best = _drawn(name, kept, k, seed), studied(name).points, 0
    for penalty in (1, 0.1, 0.01):
        with warnings.catch_warnings(action="ignore"):
            model = LogisticRegression(alpha=penalty, class_weight="balanced", max_iter=1000)
            chances = model.fit(x[shown >= 0], shown[shown >= 0]).predict_proba(x[rows])
        gains = (model.classes_[chances.argmax(axis=1)] == truth[rows]) * 1.0 - (truth[rows] < 0)
        best = max(best, gains[np.argsort(-chances.max(axis=1))].cumsum().max())
    return 100 * float(best + np.sum(truth[rows] < 0)) / len(rows)


def out_of_scope(seeds=RUNS):
    def row(name, kept):
        runs = [ours(name, kept, 5, seed, source_version()) for seed in seeds]
        forced, accuracy, f1, found = (np.mean([run[key] for run in runs]) for key in list(runs[0])[:4])
        near = np.mean([abs(run["estimate"] - run["accuracy"]) <= 15 for run in runs])
        peer = np.mean([thresholded(name, kept, 5, seed) for seed in seeds])
        return [f"{name}, {kept}", forced, accuracy, peer, 100 * f1, 100 * found, 100 * near]

    header = ["Labelled classes", "Forced", "Auto", "Threshold", "Macro-F1", "Found", "Estimate is near"]
    rows = [row(*task) for task in _tasks() if load_set(task[0]).x is not None]
    print_table("Out of scope, five labels a class", header, with_mean(rows))


def one_class_missing(seeds=SEEDS[:1]):
    runs = [
        ours(name, int(load_set(name).y.max()), 20, seed, source_version(), False)
        for name in dict(_tasks())
        for seed in seeds
    ]
    means = [np.mean([run[key] for run in runs]) for key in ("forced", "accuracy", "found")]
    print_table("One class without labels, 20 a class", ["Forced", "Auto", "Found"], [means], 2)


def _clear_cases(name):
    """The half of each class that a model of all true labels is surest of."""
    data, points = load_set(name), centred_units(studied(name).views.points)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(data.y >= 0))[:6000]
    model = LogisticRegression(alpha=0.3, max_iter=500).fit(points[rows], data.y[rows])
    sure = model.predict_proba(points)[np.arange(len(points)), data.y]
    medians = np.array([np.median(sure[data.y == code]) for code in model.classes_])
    return Dataset(None, np.where(sure >= medians[data.y], data.y, -1))


@remembered
def unfamiliar(name, k, clear, seeds, version):
    """The percentage of unlabelled rows in each run."""
    pool, shares = _clear_cases(name) if clear else load_set(name), []
    for seed in seeds:
        shown = pool.per_class(k, seed)
        shares.append(100 * np.mean(studied(name).fit(shown, seed).label_source_[shown < 0] == "unfamiliar"))
    return shares


def false_alarms(seeds=SEEDS):
    cases = [(k, clear) for clear in (False, True) for k in (1, 5, 20)]
    runs = np.array([[unfamiliar(name, *case, seeds, source_version()) for case in cases] for name in SETS])
    rows = (
        ["clear cases" if clear else "random", k, runs[:, place].mean(), 100 * (runs[:, place] > 1).mean()]
        for place, (k, clear) in enumerate(cases)
    )
    header = ["Labels", "A class", "Unfamiliar rows, %", "Runs with over 1%, %"]
    print_table("Where every class has labels", header, rows, 2)
