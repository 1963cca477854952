"""Times beside PyTorch Geometric's GCN. They are never remembered: a ratio needs both sides from one run."""

import torch
from scipy import sparse

from benchmarks import gam, peer_gcn
from benchmarks.datasets import CITATIONS, load
from benchmarks.harness import best_seconds, print_table
from fewlabel import Classifier, Graph
from fewlabel.data.points import unit_rows
from fewlabel.evidence.evidence import one_hot
from fewlabel.methods import GAM, Auto, DeepLP
from fewlabel.nn import GCN, Schedule
from fewlabel.nn.batching import Batcher
from fewlabel.nn.learner import Learner
from fewlabel.nn.penalties import Supervision

STEPS = 30


def step_seconds(name, whole):
    """`whole` computes every node's logits, as the peer does; otherwise only what the labels depend on."""
    data = load(name)
    x, classes = unit_rows(sparse.csr_array(data.x)), int(data.y.max()) + 1
    inputs = Batcher(x, Graph.from_edges(data.edges, len(data.y)), GCN.hops, "cpu")
    learner = Learner(GCN(peer_gcn.HIDDEN, dropout=0.5), inputs, classes)
    terms = [Supervision(one_hot(data.showing(data.split["train"]), classes), "cpu")]
    terms += [lambda step: torch.zeros(())] if whole else []
    return best_seconds(lambda: learner.train(terms, Schedule(STEPS))) / STEPS


def steps():
    def row(name):
        peer, own = (
            peer_gcn.seconds_for(name, STEPS) / STEPS,
            [step_seconds(name, whole) for whole in (False, True)],
        )
        return [name, 1000 * peer, *(value for seconds in own for value in (1000 * seconds, peer / seconds))]

    header = ["Data", "PyG, ms", "fewlabel, ms", "Times as fast", "On every node, ms", "Times as fast"]
    print_table(
        f"A GCN training step, {torch.get_num_threads()} threads", header, map(row, ("cora", "pubmed"))
    )


def fits():
    def row(name):
        data, peer = load(name), peer_gcn.seconds_for(name)
        labels = data.showing(data.split["train"])

        def ratio(method):
            return (
                best_seconds(
                    lambda: Classifier(method, random_state=0).fit(data.x, labels, graph=data.edges),
                    1 if name == "pubmed" else 2,
                )
                / peer
            )

        slowest = (
            "-"
            if name == "pubmed"
            else max(ratio(m) for target in gam.TARGETS for m in gam.candidates(*target)[1:])
        )
        return [name, peer, *map(ratio, (Auto("fast"), Auto(), DeepLP(), GAM("mlp"), GAM("gcn"))), slowest]

    header = [
        "Data",
        "PyG, 200 epochs, s",
        "Auto, fast",
        "Auto",
        "DeepLP",
        "MLP + GAM",
        "GCN + GAM",
        "Slowest GAM candidate",
    ]
    print_table(
        f"A whole fit, in multiples of the peer's time, {torch.get_num_threads()} threads",
        header,
        map(row, CITATIONS),
        2,
    )


PARTS = (steps, fits)
