"""DeepLP: the paper's experiment, citation graphs with all classes, and tables with noise columns."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from benchmarks.datasets import CITATIONS, Dataset, load
from benchmarks.harness import figure, print_table, remembered, save_plot
from fewlabel import Classifier, Graph
from fewlabel.data.points import as_points
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.evidence.evidence import Evidence, one_hot
from fewlabel.graph.rules import Clamped
from fewlabel.methods import DeepLP
from fewlabel.methods.base import Problem
from fewlabel.methods.deeplp.edges import given_edges
from fewlabel.methods.deeplp.network import leave_out_loss, leave_out_masks, log_beliefs
from fewlabel.methods.deeplp.trainer import Trainer
from fewlabel.runtime.devices import seeded
from fewlabel.views import dataset

SEEDS = range(5)
TABLES = ("pendigits", "satimage", "spambase")
SETTINGS = [(edges, weights) for edges in ("full", "given") for weights in ("scalar", "features")]


@cache
def binary_cora():
    """The largest component; class 1 is Neural Networks, Cora's largest class."""
    data = load("cora")
    graph = Graph.from_edges(data.edges, len(data.y))
    rows = np.flatnonzero(graph.components == np.bincount(graph.components).argmax())
    y = (data.y[rows] == np.bincount(data.y).argmax()).astype(int)
    return Dataset(data.x[rows], y, Graph(graph.adjacency[rows][:, rows]).edges)


def rbf_graph(data):
    """The given edges with fixed RBF weights, as wide as the spread of their squared distances."""
    points = as_points(fit_encoder(data.x, EncoderOptions())[1])
    edges = given_edges(Graph.from_edges(data.edges, len(data.y)), points)
    return edges.graph.reweighted(np.exp(-np.clip(edges.facts[:, 0], -3, 3)))


@remembered
def paper_accuracy(method, seed, rbf):
    data = binary_cora()
    shown = data.at_random(0.05, seed)
    graph = None if method.edges == "full" else rbf_graph(data) if rbf else data.edges
    return data.accuracy(
        Classifier(method, random_state=seed).fit(data.x, shown, graph=graph).transduction_,
        data.hidden(shown),
    )


def paper():
    def row(rule, edges, weights):
        method, given = DeepLP(weights, edges, rule), edges == "given"
        if given and rule:
            # The clamped rule settles slowly on so sparse a graph. These were chosen on seeds 10 to 14.
            method = replace(method, depth=60, leave_out=12, learning_rate=0.15, steps=6)
        fixed = replace(method, weights="scalar", steps=0)
        runs = [(fixed, False), (fixed, given), (method, given)]
        means = (np.mean([paper_accuracy(own, seed, rbf) for seed in SEEDS]) for own, rbf in runs)
        return [edges, weights, type(rule).__name__ if rule else "default", *means]

    rows = (row(rule, *setting) for rule in (Clamped(), None) for setting in [*SETTINGS, ("given", "graph")])
    print_table(
        "The paper's experiment", ["Edges", "Weights", "Rule", "Plain", "Fixed RBF", "Learned from RBF"], rows
    )


def paper_trainer(edges, weights):
    data = binary_cora()
    graph = rbf_graph(data) if edges == "given" else None
    problem = Problem(
        dataset.Dataset(fit_encoder(data.x, EncoderOptions())[1], graph, len(data.y)),
        Evidence(data.at_random(0.05, 0), 2),
    )
    method = DeepLP(weights, edges, Clamped(), depth=30, pulls=(0.1,) * 20, steps=1, learning_rate=0.1)
    return Trainer(method.resolved(problem), problem, np.random.default_rng(0))


@torch.no_grad()
def five_metrics(trainer, network):
    """The paper's "train" scores unlabelled rows with labels masked, and its "validation" with none."""
    labels, truth = trainer.labels, binary_cora().y[trainer.rows]
    masks, folds = leave_out_masks(labels, 2, None, np.random.default_rng(0))
    metrics = {"leave-out loss": leave_out_loss(network, masks, folds, labels)[0].item()}
    for name, shown in (("train", masks), ("validation", one_hot(labels, 2)[:, None])):
        logs = log_beliefs(network(torch.tensor(shown)), 2 * network.sharpness.exp()).numpy()[labels < 0]
        metrics[f"{name} loss"] = -float(logs[np.arange(len(logs)), :, truth[labels < 0]].mean())
        metrics[f"{name} accuracy"] = 100 * float(np.mean(logs.argmax(axis=2) == truth[labels < 0, None]))
    return metrics


def draw(axes, positions, records, label):
    for axis, kind in zip(axes, ("loss", "accuracy"), strict=True):
        for name in (name for name in records[0] if name.endswith(kind)):
            axis.plot(positions, [record[name] for record in records], label=name)
        axis.set_xlabel(label)
        axis.legend(fontsize="small")


def plots():
    sweep, sweep_axes = figure(2, 2)
    for edges, row in zip(("full", "given"), sweep_axes, strict=True):
        trainer = paper_trainer(edges, "scalar")
        network, records = trainer.new_network(), []
        values = np.linspace(-3, 1, 13) * (1 if edges == "full" else 2)
        for value in values:
            network.scorer.fact_weights.data.fill_(value)
            records.append(five_metrics(trainer, network))
        draw(row, values, records, f"Coefficient of distance, {edges} graph")

        drawing, axes = figure(2, 3)
        for weights, panels in zip(("scalar", "features"), axes, strict=True):
            with seeded(0, "cpu"):
                trainer = paper_trainer(edges, weights)
                network, records, values = trainer.new_network(), [], []
                for _ in trainer.stages(network, trainer.labels):
                    records.append(five_metrics(trainer, network))
                    learned = (
                        network.scorer.fact_weights
                        if weights == "scalar"
                        else network.metric.scorer.theta[::30]
                    )
                    values.append(learned.detach().numpy().copy())
            panels[0].plot(values, linewidth=1)
            panels[0].set(title=f"{edges} graph, {weights}: parameters", xlabel="Step")
            draw(panels[1:], range(len(records)), records, "Step")
        save_plot(drawing, f"deeplp-{edges}")
    save_plot(sweep, "deeplp-divisor")


@remembered
def accuracy(name, method, seed, inputs="all"):
    data, rng = load(name), np.random.default_rng(seed)
    x = None if inputs == "links" else data.x
    if inputs == "noise":
        x = np.hstack([x, rng.normal(size=(len(x), 2 * x.shape[1]))])
    if inputs == "shuffled":
        x = np.hstack([x, rng.permutation(x), rng.permutation(x)])
    shown = data.per_class(20, seed)
    return data.accuracy(
        Classifier(method, random_state=seed).fit(x, shown, graph=data.edges).transduction_,
        data.hidden(shown),
    )


def mean(name, method, inputs="all"):
    return float(np.mean([accuracy(name, method, seed, inputs) for seed in SEEDS]))


def citations():
    fixed = ("propagation", "spreading", "poisson")
    rows = [
        [
            name,
            *(max(mean(name, method, inputs) for method in fixed) for inputs in ("links", "all")),
            mean(name, DeepLP(steps=0)),
            mean(name, "deeplp"),
        ]
        for name in CITATIONS
    ]
    header = [
        "Data",
        "Best fixed, links only",
        "Best fixed, features for unreached rows",
        "DeepLP, untrained",
        "DeepLP",
    ]
    print_table("20 labels a class", header, [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0)]])


def tables():
    runs = {
        "Clean, fixed": (DeepLP(steps=0), "all"),
        "Clean, learned": ("deeplp", "all"),
        "Noise, fixed": (DeepLP(steps=0), "noise"),
        "Noise, learned": ("deeplp", "noise"),
        "Noise, learned without screening": (DeepLP(screen=False), "noise"),
        "Shuffled copies, fixed": (DeepLP(steps=0), "shuffled"),
        "Shuffled copies, learned": ("deeplp", "shuffled"),
    }
    rows = ([label, *(mean(name, *run) for name in TABLES)] for label, run in runs.items())
    print_table("Two irrelevant columns for each real one, 20 labels a class", ["", *TABLES], rows)


PARTS = (citations, tables, paper, plots)
