"""The migration from format 1, which named each class by its module and held the fitted rows.

Such a model keeps all that it held, and so predicts as it did.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewlabel.data.archive import Archive, Node, blaming
from fewlabel.data.features import Features, Matrix, stack_rows
from fewlabel.data.points import network_input
from fewlabel.encoders.pretrained.text_model import TextModel
from fewlabel.encoders.text import Meaning, TextEncoder
from fewlabel.evidence.folds import can_hide
from fewlabel.graph import Graph
from fewlabel.model.calibration import Calibration
from fewlabel.model.heads import LinkVote, Predictor, SpaceStudent, Students
from fewlabel.model.links import supported_nodes
from fewlabel.model.model import Model
from fewlabel.model.networks import TrainedNetwork
from fewlabel.model.spaces import Counts, Metric, Selection, Space
from fewlabel.model.vote import Vote
from fewlabel.nn.backbones import Custom

VOTERS = 10
# Format 1's classes by name, which no two shared. The first are those whose tag is that name in lower case.
_PLAIN = """Encoder Reading Counts Ranks Euclidean Stretched Embedded Graph Auto Plan Propagation
Spreading Poisson Clamped Spread Sources DeepLP Supervised NGM VAT VATENT GAM Permanent Revised Agreement MLP
CNN GCN GAT Custom Adversarial Entropy Schedule"""
_TAGS = {name: name.lower() for name in _PLAIN.split()} | {
    "TableEncoder": "table",
    "NumberScaler": "numbers",
    "CategoryEncoder": "categories",
    "ImageEncoder": "images",
    "VectorEncoder": "vectors",
    "EdgeScores": "edge-scores",
    "GAMStar": "gam-star",
    "PairWeights": "pair-weights",
}
_ADDED_FIELDS = {"ImageEncoder": {"legacy": True}}
_BUILDERS = {
    "Fit": "builtins:dict",
    "Labels": "builtins:dict",
    "TextEncoder": f"{__name__}:_text_encoder",
    "Space": f"{__name__}:_space",
    "Students": f"{__name__}:_students",
    "SpaceStudent": f"{__name__}:_space_student",
    "NeighbourVote": f"{__name__}:_neighbour_vote",
    "NetworkPredictor": f"{__name__}:_network",
}
_CONSUMED = ("encoder_", "fit_", "labels_", "classes_", "guess_", "blanks_known_", "extra_", "_insights")


@dataclass(frozen=True, eq=False)
class RowVote:
    """Links decide where they lead to a fitted row; elsewhere the nearest fitted rows do."""

    metric: Metric
    vote: Vote

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        alike = self.vote(self.metric.points(features), device)
        if links is None:
            return alike
        linked = LinkVote(self.vote.probabilities).predict(None, links, device)
        return np.where(linked.any(axis=1, keepdims=True), linked, alike)


@dataclass(frozen=True, eq=False)
class LinkedNetwork:
    """A network that reads links, with the fitted rows that new ones may link to."""

    network: TrainedNetwork
    fitted: Matrix
    graph: Graph

    def predict(self, features: Features | None, links: Graph | None, device: str) -> np.ndarray:
        assert features is not None
        rows, graph = network_input(features), Graph.from_edges(np.empty((0, 2)), len(features))
        if links is not None:
            rows, graph = stack_rows(self.fitted, rows), self.graph.grown(links.size).union(links)
        return self.network.probabilities(rows, graph, len(features), device)


def migrated(opened: Archive) -> dict[str, Any]:
    """The entries of format 2."""
    with blaming(opened.path):
        nodes, tags = list(map(_tagged, opened.nodes)), {**opened.tags, **_BUILDERS}
        state = replace(opened, nodes=nodes, tags=tags).entries()
        head, unsupported = state["fit_"]["predictor"], state["label_source_"] == "unsupported"
        model = Model(
            state["encoder_"],
            head,
            state["classes_"],
            state["guess_"],
            state["blanks_known_"],
            len(unsupported),
            np.flatnonzero(~supported_nodes(~unsupported, state["graph_"])),
            _calibration(state),
        )
        network = head.network if isinstance(head, LinkedNetwork) else head
        own_module = isinstance(network, TrainedNetwork) and isinstance(network.backbone, Custom)
        attributes = {name: value for name, value in state.items() if name not in _CONSUMED}
        attributes["confidence_"] = state["label_distributions_"].max(axis=1)
        attributes["_network"] = network if own_module else None
        return {"model": model, "extra": state["extra_"], "attributes": attributes}


def _tagged(node: Node) -> Node:
    if node[0] != "dataclass":
        return node
    _, name, fields = node[1]
    return "object", (_TAGS.get(name, name), fields | _ADDED_FIELDS.get(name, {}))


def _calibration(state: dict[str, Any]) -> Calibration | None:
    if (held_out := state["fit_"]["held_out"]) is None:
        return None
    rows = np.flatnonzero(state["labels_"]["codes"] >= 0)
    codes = state["labels_"]["codes"][rows]
    scored = ~np.isin(rows, state["suggested_"]) & can_hide(codes)
    predicted = state["label_distributions_"][state["label_source_"] == "predicted"]
    confidence = (predicted if len(predicted) else held_out).max(axis=1)
    return Calibration.of(confidence, held_out[scored], codes[scored], np.unique(confidence))


def _text_encoder(model: str | None, **fields: Any) -> TextEncoder:
    return TextEncoder(meaning=None if model is None else Meaning(TextModel(model)), **fields)


def _space(blocks: tuple[int, ...], **fields: Any) -> Space:
    unit_rows = isinstance(fields["rescale"], Counts) or len(fields["axes"]) > 200
    return Space(plain=Selection(blocks), sphering=float(unit_rows), **fields)


def _students(
    probabilities: np.ndarray, spaces: tuple[SpaceStudent, ...], alone: np.ndarray, linked: np.ndarray | None
) -> Students:
    return Students(spaces, alone, None if linked is None else LinkVote(probabilities), linked)


def _space_student(
    space: Space, slopes: np.ndarray, intercepts: np.ndarray, points: np.ndarray, probabilities: np.ndarray
) -> SpaceStudent:
    return SpaceStudent(space, slopes, intercepts, Vote(points, probabilities, VOTERS, probes=4))


def _neighbour_vote(probabilities: np.ndarray, points: Matrix | None, metric: Metric) -> Predictor:
    return (
        LinkVote(probabilities)
        if points is None
        else RowVote(metric, Vote(points, probabilities, VOTERS, probes=12))
    )


def _network(fitted: Matrix | None, graph: Graph | None, **fields: Any) -> Predictor:
    network = TrainedNetwork(**fields)
    return network if graph is None else LinkedNetwork(network, fitted, graph)
