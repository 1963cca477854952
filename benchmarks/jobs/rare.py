"""One class cut to 2% of the rows, with five labels to the rest's twenty; and classes as they come."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.auto import SEEDS
from benchmarks.datasets import ALL, Dataset
from benchmarks.harness import print_table, remembered, source_version
from benchmarks.jobs.sets import Studied, load_set, studied

SETS = (
    "sms_spam",
    "sst2",
    "agnews",
    "trec",
    "digits",
    "pendigits",
    "satimage",
    "spambase",
    "adult",
    "cora",
    "amazon_photo",
)
SHARE, PRECISION, RUNS = 0.02, 0.9, range(5)


def _cut(name, rng):
    """The smaller of two classes, or else any, against the rest."""
    data = load_set(name)
    sizes = np.bincount(data.y[data.y >= 0])
    code = sizes.argmin() if len(sizes) == 2 else rng.choice(np.flatnonzero(sizes >= SHARE * sizes.sum()))
    rest = np.flatnonzero((data.y != code) & (data.y >= 0))
    own = rng.permutation(np.flatnonzero(data.y == code))[: round(len(rest) * SHARE / (1 - SHARE))]
    data = data.among(np.union1d(rest, own))
    return Dataset(data.x, 1 * (data.y == code), data.edges)


def _kept(model):
    return (model.confidence_ >= model.model_.class_confidences(PRECISION)[model.transduction_]) & (
        model.label_source_ == "predicted"
    )


@remembered
def counts(name, seed, version):
    """Of the unlabelled rows: right and all among those called rare, in three ways; and the class's size."""
    data = _cut(name, rng := np.random.default_rng(seed))
    shown = data.showing(
        np.concatenate([rng.permutation(np.flatnonzero(data.y == c))[:k] for c, k in enumerate((20, 5))])
    )
    rows, study = data.hidden(shown), Studied(data)
    model = study.fit(shown, seed)
    with warnings.catch_warnings(action="ignore"):
        peer = LogisticRegression(alpha=0.1, class_weight="balanced", max_iter=1000)
        peer.fit(study.points[shown >= 0], shown[shown >= 0])
    rare = (model.transduction_ == 1) & (model.label_source_ == "predicted")
    called = [own[rows] for own in (rare, rare & _kept(model), peer.predict(study.points) == 1)]
    _, share, low, high = model.insights.class_shares().row(1)
    found = [[int(data.y[rows][own].sum()), int(own.sum())] for own in called]
    return {
        "found": found,
        "size": int(data.y[rows].sum()),
        "share": share,
        "holds": bool(low and low <= SHARE <= high),
    }


def rare_class(seeds=RUNS):
    def row(label, names):
        runs = [counts(name, seed, source_version()) for name in names for seed in seeds]
        size, found = sum(run["size"] for run in runs), np.sum([run["found"] for run in runs], axis=0)
        cells = [f"{100 * right / max(called, 1):.0f} / {100 * right / size:.0f}" for right, called in found]
        shares, holds = ([run[key] for run in runs] for key in ("share", "holds"))
        return [label, *cells, 100 * np.median(shares), 100 * np.mean(holds)]

    header = ["Data", "Auto", "With --precision 0.9", "Logistic", "Estimated share", "Interval holds"]
    rows = [*(row(name, [name]) for name in SETS), row("pooled", SETS)]
    print_table("A rare class: precision / recall", header, rows)


@remembered
def by_class(name, k, seed, version):
    """For each class: whether the interval holds its share, and its right and all rows at the precision."""
    data = load_set(name)
    model = studied(name).fit(data.per_class(k, seed), seed)
    shares, kept = np.bincount(data.y[data.y >= 0]) / np.sum(data.y >= 0), _kept(model) & (data.y >= 0)
    sizes = model.insights.class_shares()
    holds = (sizes["low"].to_numpy() <= shares) & (shares <= sizes["high"].to_numpy())
    found = (
        np.bincount(model.transduction_[own], minlength=len(shares))
        for own in (kept & (model.transduction_ == data.y), kept)
    )
    return np.column_stack([holds, *found, shares * len(data.y)]).tolist()


def class_promises(seeds=SEEDS):
    """On the protocol's sets."""
    runs = [[by_class(name, k, seed, source_version()) for seed in seeds] for name in ALL for k in (5, 20)]

    def row(k, own):
        holds, right, kept, sizes = np.vstack([run for runs_of_set in own for run in runs_of_set]).T
        met = np.mean((right >= 0.85 * kept)[kept > 0])
        return [
            k,
            100 * holds.mean(),
            100 * np.mean((right / np.maximum(kept, 1))[kept > 0]),
            100 * met,
            100 * np.mean(kept / sizes),
        ]

    header = [
        "Labels a class",
        "Share in its interval",
        "Mean precision",
        "Classes at 85% or more",
        "Rows kept",
    ]
    print_table("Each class, with --precision 0.9", header, [row(5, runs[::2]), row(20, runs[1::2])])
