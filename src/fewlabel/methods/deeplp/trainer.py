"""One training run of DeepLP, in stages of weakening regularisation."""

from collections.abc import Iterator

import numpy as np
import torch

from fewlabel.data.points import as_points, network_input
from fewlabel.graph import Graph
from fewlabel.graph.structure import smooth
from fewlabel.methods.base import History, Problem
from fewlabel.methods.deeplp.edges import (
    Edges,
    full_edges,
    given_edges,
    knn_edges,
    smoothed_points,
    union_edges,
    with_structure,
)
from fewlabel.methods.deeplp.metrics import ColumnMetric, FixedMetric, NeuralMetric
from fewlabel.methods.deeplp.network import FIRST_SIGN, Propagator, leave_out_loss, leave_out_masks
from fewlabel.methods.deeplp.options import MOST_ROWS, Options
from fewlabel.model.spaces import Euclidean, Metric
from fewlabel.nn.backbones import CNN, MLP, as_backbone
from fewlabel.nn.training import Adam, Schedule
from fewlabel.views.screening import screen_columns

SCORES_AROUND_LABELS = 300_000


class Trainer:
    """On a graph built from a learned metric, it trains on the labelled rows and a sample of the others,
    and builds the graph again after each stage: the right neighbours may be missing from the first one."""

    def __init__(self, options: Options, problem: Problem, rng: np.random.Generator) -> None:
        self.options, self.problem, self.rng = options, problem, rng
        self.rebuilds = options.edges in ("knn", "full") and options.weights in ("features", "neural")
        self.rows, self.all_edges = np.arange(problem.size), None
        if self.rebuilds or (options.edges == "full" and options.weights != "free"):
            others = rng.permutation(np.flatnonzero(problem.labels < 0))[: options.sample]
            self.rows = np.sort(np.concatenate([self._some_labels(), others]))
        elif options.few_parameters and problem.size > MOST_ROWS:
            self.all_edges = problem.dataset.once(
                (options.weights, options.edges, options.neighbours),
                lambda: self._edges(Euclidean(), whole=True),
            )
            self.rows = _around(
                self.all_edges.graph, self._some_labels(), SCORES_AROUND_LABELS // problem.classes
            )
        self.sampled = len(self.rows) < problem.size
        self.labels = problem.labels[self.rows]
        self.features = problem.features[self.rows] if problem.features and self.sampled else problem.features
        self.first_edges = (
            self.all_edges.among(self.rows) if self.all_edges else self._edges(Euclidean(), whole=False)
        )
        screens = options.screen and options.weights == "features" and self.rebuilds
        self.screened = (
            screen_columns(as_points(problem.features), problem.features.columns)
            if screens and problem.features
            else None
        )

    def _some_labels(self) -> np.ndarray:
        return self.rng.permutation(self.problem.labelled)[
            : max(2 * self.options.sample, 5 * self.problem.classes)
        ]

    def new_network(self) -> Propagator:
        options = self.options
        signed, free = options.weights == "signed", options.weights == "free"
        network = Propagator(
            self.first_edges,
            self._metric(),
            options.unrolled,
            options.depth,
            signed,
            free,
            self.problem.device,
        )
        network.use(self.first_edges, self.features)
        return network

    def stages(self, network: Propagator, labels: np.ndarray) -> Iterator[History]:
        """Trains `network`, and yields the history so far: at the start, once columns are screened, and
        after each pull."""
        options, history = self.options, list[dict[str, float]]()
        yield ()
        if not options.stage_steps:
            return
        if self.screened is not None and isinstance(network.metric, ColumnMetric):
            network.metric.start_from(self.screened)
            self._follow_metric(network)
            yield ()
        if network.signer is not None:
            self._choose_sign(network, network.signer.bias, labels)
        update = Adam(network, Schedule(learning_rate=options.step_size, weight_decay=0))
        for pull in options.pulls:
            for _ in range(options.stage_steps):
                masks, folds = leave_out_masks(labels, self.problem.classes, options.leave_out, self.rng)
                loss, accuracy = leave_out_loss(network, masks, folds, labels)
                update(loss + pull * network.drift())
                history.append(
                    {"pull": pull, "leave_out_loss": loss.item(), "leave_out_accuracy": accuracy.item()}
                )
            self._follow_metric(network)
            yield tuple(history)

    @torch.no_grad()
    def _choose_sign(self, network: Propagator, bias: torch.Tensor, labels: np.ndarray) -> None:
        """Normalisation hides the weights' common scale, so no gradient could carry them all through zero."""
        masks, folds = leave_out_masks(labels, self.problem.classes, self.options.leave_out, self.rng)

        def loss(value: float) -> float:
            bias.fill_(value)
            return leave_out_loss(network, masks, folds, labels)[0].item()

        bias.fill_(min((0.0, -2 * FIRST_SIGN), key=loss))

    def _follow_metric(self, network: Propagator) -> None:
        if self.rebuilds:
            network.use(self._edges(network.metric.frozen(), whole=False), self.features)

    @torch.no_grad()
    def graph(self, network: Propagator) -> Graph:
        """The learned weights over all rows."""
        if self.sampled:
            edges = self.all_edges or self._edges(network.metric.frozen(), whole=True)
            start, facts = (
                torch.tensor(a, device=network.device) for a in (edges.graph.weights, edges.facts)
            )
            return edges.graph.reweighted(network.weigh(start, facts).cpu().numpy())
        return network.graph.reweighted(network.weights().cpu().numpy())

    def _metric(self) -> FixedMetric:
        if self.features is None or self.options.weights not in ("features", "neural"):
            return FixedMetric()
        if self.options.weights == "features":
            return ColumnMetric(self.features.matrix.shape[1])
        shape = network_input(self.features).shape[1:]
        encoder = self.options.encoder or (CNN() if len(shape) == 3 else MLP((64,), dropout=0))
        return NeuralMetric(as_backbone(encoder, shape), self.features, self.problem.device)

    def _edges(self, metric: Metric, whole: bool) -> Edges:
        options, given, device = self.options, self.problem.graph, self.problem.device
        features = self.problem.features if whole else self.features
        points = None if features is None else metric.points(features)
        aware = options.weights in ("graph", "signed")
        if options.edges in ("full", "knn"):
            edges = (
                full_edges(points)
                if options.edges == "full"
                else knn_edges(points, options.neighbours, device)
            )
            return with_structure(edges, None, None) if aware else edges
        assert given is not None
        needed = points is not None and (aware or options.edges == "union")
        smoothed = smoothed_points(given, points) if needed else None
        if options.edges == "union":
            assert smoothed is not None
            edges = union_edges(given, points, smoothed, options.neighbours, device)
        else:
            edges = given_edges(given, points)
        return with_structure(edges, given, smoothed) if aware else edges


def _around(graph: Graph, labelled: np.ndarray, count: int) -> np.ndarray:
    """The labelled rows, and those that short walks from them visit most."""
    visits = np.zeros((graph.size, 1), np.float32)
    visits[labelled] = 1
    visits = smooth(graph, visits, keep=0.9, steps=4)[:, 0] * np.sqrt(graph.degrees)
    return np.union1d(labelled, np.argsort(-visits)[: min(max(count, 5 * len(labelled)), MOST_ROWS)])
