"""The GAM paper's experiments on Cora, Citeseer and Pubmed, with the public split."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from benchmarks.datasets import CITATIONS, load, with_noisy_edges
from benchmarks.harness import figure, print_table, remembered, save_plot
from fewlabel import Classifier, Graph
from fewlabel.methods import GAM, NGM, VAT, VATENT, GAMStar, Permanent, Revised, Supervised
from fewlabel.nn import GAT, GCN, MLP, Agreement, PairWeights, Schedule

SEEDS = range(5)
TUNING_SEED = 100
BACKBONES = {
    "MLP128": MLP(),
    "MLP4x32": MLP((32,) * 4, 0.1),
    "GCN128": GCN(),
    "GAT128": GAT(),
    "GCN1024": GCN(1024),
}
EXTENSIONS = ("", "NGM", "VAT", "VATENT", "GAM", "GAM*")
# Stretcu et al., Table 1, in the order of EXTENSIONS.
PAPER = {
    "MLP128": "51.7/52.2/69.4 77.7/67.8/73.6 56.5/56.1/73.1 24.1/46.7/70.1 80.7/73.0/82.8 70.7/70.3/71.9",
    "MLP4x32": "46.6/49.0/68.7 77.6/63.1/70.2 55.3/46.5/74.2 33.0/29.1/62.5 80.1/70.4/79.3 64.0/66.9/76.9",
    "GCN128": "80.9/68.1/76.9 81.4/68.9/76.2 79.0/69.5/76.8 83.4/69.8/75.0 86.2/73.5/86.0 84.2/71.3/77.0",
    "GAT128": "81.6/69.0/- 80.3/70.8/- -/-/- -/-/- 84.3/70.3/- 85.0/73.6/-",
    "GCN1024": "81.3/70.5/78.5 82.0/70.5/68.9 81.8/69.3/76.3 64.0/50.5/72.1 86.0/73.6/81.6 82.4/71.9/81.2",
}
TARGETS = {
    ("MLP128", "GAM"): "80.2/73.2/75.6",
    ("GCN128", "GAM"): "84.8/72.2/81.0",
    ("MLP128", "GAM*"): "70.7/70.3/71.9",
}


@dataclass(frozen=True)
class AlwaysAgree(Agreement):
    def score(self, pairs, labels, features, graph, device):
        return np.ones(pairs.edge_count, np.float32)


@dataclass(frozen=True)
class Oracle(Agreement):
    """Perfect agreement, read from every row's true label: an upper bound, never a result."""

    dataset: str = ""

    def score(self, pairs, labels, features, graph, device):
        heads, tails = load(self.dataset).y[pairs.edges].T
        return (heads == tails).astype(np.float32)


@remembered
def fit(name, method, seed, right_share=None, wrong_only=True):
    data = load(name)
    if right_share is not None:
        right = np.sum(data.y[data.edges[:, 0]] == data.y[data.edges[:, 1]])
        data = with_noisy_edges(data, max(0, round(right / right_share) - len(data.edges)), seed, wrong_only)
    labels, validation = (data.showing(data.split[part]) for part in ("train", "val"))
    model = Classifier(method, random_state=seed).fit(data.x, labels, graph=data.edges, validation=validation)
    scores = {part: data.accuracy(model.transduction_, data.split[part]) for part in ("val", "test")}
    return scores | {"rounds": [100 * record["validation_accuracy"] for record in model.history_]}


def accuracy(name, method, seeds=(0,), *noise):
    return float(np.mean([fit(name, method, seed, *noise)["test"] for seed in seeds]))


def tuned(name, candidates, *noise):
    """The candidate with the best validation accuracy, on seeds that are not reported."""
    seeds = range(TUNING_SEED, TUNING_SEED + (1 if name == "pubmed" else 3))
    return max(candidates, key=lambda method: sum(fit(name, method, seed, *noise)["val"] for seed in seeds))


def default(backbone, extension):
    kinds = {"": Supervised, "NGM": NGM, "VAT": VAT, "VATENT": VATENT, "GAM": GAM, "GAM*": GAMStar}
    return kinds[extension](BACKBONES[backbone])


def candidates(backbone, extension):
    base = default(backbone, extension)
    if extension == "NGM":
        return [replace(base, weights=PairWeights(0, pull, pull / 2)) for pull in (1, 10)]
    if (backbone, extension) not in TARGETS:
        return [base]
    network, labels = base.backbone, base.self_labels
    restarts = replace(
        base, restart=True, weights=PairWeights(0, 0.2, 0.1), schedule=Schedule(80, 0.02, 1e-3)
    )
    strict = replace(restarts, schedule=Schedule(80, 0.02, 3e-3))
    heavy = replace(network, dropout=0.7)
    options = [base, replace(base, weights=PairWeights(0, 3, 1.5)), strict]
    if extension == "GAM*":
        sharp = replace(strict, backbone=heavy, self_labels=replace(labels, temperature=0.4, weight=6))
        eager = GAMStar(
            MLP(dropout=0.5),
            self_labels=Revised(0.8, 1, 0, weight=10),
            rounds=14,
            schedule=Schedule(30, 0.01, 1e-2),
        )
        return [*options, sharp, eager]
    if backbone == "MLP128":
        soft = replace(base, weights=PairWeights(0, 2, 1), self_labels=Revised(0.4, 0.9, temperature=0.75))
        return [*options, soft, replace(base, self_labels=Revised(0, 0.7, temperature=0.5, balance=0))]
    sharp = replace(restarts, backbone=heavy, self_labels=Revised(0.4, 0.6, temperature=0.3, weight=6))
    noisy = replace(base, backbone=GCN(dropout=0.9), self_labels=Revised(0, 1, 1.0, 0.7))
    even = GAM(
        network,
        weights=PairWeights(0, 0.1, 0.05),
        self_labels=Revised(0.5, 1, 1.0, 1.0, 2, 1),
        rounds=5,
        average=3,
        schedule=Schedule(40, 0.02, 3e-4),
    )
    heavier = replace(
        base,
        weights=PairWeights(0, 0.3, 0.15),
        self_labels=Revised(0.5, 1, 1.0, 0.7, 6, 0.2),
        rounds=12,
        average=6,
    )
    return [base, sharp, noisy, strict, even, heavier]


def noisy_candidates():
    cautious = Revised(0.4, 0.6, weight=1)
    strict = GAM(
        MLP(dropout=0.7), weights=PairWeights(0, 0.1, 0.05), restart=True, schedule=Schedule(80, 0.02, 3e-3)
    )
    return [
        GAM(MLP()),
        *(replace(strict, self_labels=labels) for labels in (cautious, Revised(0, 1, 0, 0.4, 6))),
    ]


def paper_form(name, backbone):
    form = replace(GAM.paper(BACKBONES[backbone]), schedule=Schedule(100, 0.02, 1e-4), rounds=8)
    settings = product((3, 30) if name != "pubmed" else (3,), (False, True))
    options = [
        replace(form, weights=PairWeights(0, pull, pull / 2), self_labels=Permanent(quotas=quotas))
        for pull, quotas in settings
    ]
    return max(options, key=lambda method: fit(name, method, 0)["val"])


def across(measure, names=CITATIONS):
    return "/".join(f"{measure(name):.1f}" if name in names else "-" for name in CITATIONS)


def headline():
    rows = []
    for (backbone, extension), target in TARGETS.items():
        best = {name: tuned(name, candidates(backbone, extension)) for name in CITATIONS}
        untuned = dict.fromkeys(CITATIONS, default(backbone, extension))
        cells = [
            across(lambda name, chosen=chosen: accuracy(name, chosen[name], SEEDS))
            for chosen in (best, untuned)
        ]
        picks = "/".join(str(candidates(backbone, extension).index(best[name])) for name in CITATIONS)
        rows.append([f"{backbone} + {extension}", target, *cells, picks])
    print_table(
        "Five seeds, Cora/Citeseer/Pubmed", ["Model", "Target", "Tuned", "Defaults", "Candidate"], rows
    )


def table_1():
    def row(backbone, extension, paper):
        def measure(name):
            options = (
                candidates(backbone, extension) if extension == "NGM" else [default(backbone, extension)]
            )
            return accuracy(name, max(options, key=lambda method: fit(name, method, 0)["val"]))

        ours = across(measure, ("cora",) if backbone == "GCN1024" else CITATIONS)
        return [" + ".join(filter(None, (backbone, extension))), ours, paper]

    rows = (
        row(b, e, paper) for b in BACKBONES for e, paper in zip(EXTENSIONS, PAPER[b].split(), strict=True)
    )
    print_table("Table 1, one seed", ["Model", "Ours", "Paper"], rows)


def reach(name):
    data = load(name)
    agreeing = data.edges[data.y[data.edges[:, 0]] == data.y[data.edges[:, 1]]]
    return 100 * Graph.from_edges(agreeing, len(data.y)).reaches(data.split["train"]).mean()


def ablations():
    mlp, gcn = (default(backbone, "GAM") for backbone in ("MLP128", "GCN128"))
    rows = [
        ["Nodes that agreeing edges reach", across(reach), "84/49/85"],
        [
            "MLP128 + GAM, perfect agreement",
            across(lambda n: accuracy(n, replace(mlp, agreement=Oracle(dataset=n)))),
            "90.5/76.5/91.6",
        ],
        ["MLP128 + GAM, the paper's form", across(lambda n: accuracy(n, paper_form(n, "MLP128"))), ""],
        ["GCN128 + GAM, the paper's form", across(lambda n: accuracy(n, paper_form(n, "GCN128"))), ""],
        ["MLP128 + GAM, g = 1", across(lambda n: accuracy(n, replace(mlp, agreement=AlwaysAgree()))), ""],
        ["GCN128 + GAM, g = 1", across(lambda n: accuracy(n, replace(gcn, agreement=AlwaysAgree()))), ""],
    ]
    print_table("Section 3.2, Table 2 and ablations, one seed", ["Measure", "Ours", "Paper"], rows)


def figure_4():
    shares, gam = (0.74, 0.6, 0.4, 0.2, 0.1, 0.05), GAM(MLP())
    robust = tuned("citeseer", noisy_candidates(), 0.05, True)
    methods = {
        "MLP": Supervised(MLP()),
        "NGM": tuned("citeseer", candidates("MLP128", "NGM")),
        "GAM, defaults": gam,
        "GAM, defaults, g = 1": replace(gam, agreement=AlwaysAgree()),
        "GAM, tuned at 5%": robust,
    }
    drawing, axes = figure(1, 2)
    for axis, wrong_only, title in zip(
        axes[0], (True, False), ("Wrong edges added", "As many random edges added"), strict=True
    ):
        curves = {
            label: [accuracy("citeseer", m, (0,), s, wrong_only) for s in shares]
            for label, m in methods.items()
        }
        for label, curve in curves.items():
            axis.plot([100 * share for share in shares], curve, marker="o", label=label)
        axis.set(title=title, xlabel="Original right edges, % of all", ylabel="Test accuracy, %")
        print_table(
            f"Figure 4, one seed: {title}", ["Model", *map(str, shares)], ([k, *v] for k, v in curves.items())
        )
    axes[0, 0].legend(fontsize="small")
    save_plot(drawing, "gam-noisy-edges")
    rows = ([label, accuracy("citeseer", method, SEEDS, 0.05, True)] for label, method in methods.items())
    print_table("Citeseer with 5% right edges, five seeds", ["Model", "Accuracy"], rows)


def figures_5_and_6():
    drawing, axes = figure(1, 2)
    gam = GAM(MLP(), average=1)
    for label, method in (("default", gam), ("the paper's form", paper_form("citeseer", "MLP128"))):
        axes[0, 0].plot(fit("citeseer", method, 0)["rounds"], marker="o", label=label)
    for units in (8, 32, 128, 512, 2048):
        method = replace(gam, agreement=Agreement(MLP((units,)), schedule=Schedule(30, 0.01)))
        axes[0, 1].plot(fit("citeseer", method, 0)["rounds"], label=f"{units} units")
    for axis, title in zip(
        axes[0], ("Citeseer, MLP128 + GAM", "By size of the agreement model"), strict=True
    ):
        axis.set(title=title, xlabel="Round", ylabel="Validation accuracy, %")
        axis.legend(fontsize="small")
    save_plot(drawing, "gam-rounds")


PARTS = (headline, figure_4, ablations, figures_5_and_6, table_1)
