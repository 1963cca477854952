"""GAM's agreement model: the probability that two rows share a label."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from fewlabel.data.features import Matrix
from fewlabel.errors import InputError
from fewlabel.graph import Graph
from fewlabel.nn.backbones import MLP, BackboneChoice, as_backbone
from fewlabel.nn.batching import Batcher
from fewlabel.nn.learner import Learner, Step
from fewlabel.nn.pairs import AGGREGATORS, Aggregator, PairScorer, aggregate
from fewlabel.nn.training import Schedule, optimise

LEAST_EDGES, MOST_PAIRS = 10, 200_000
FULL_BATCH = Schedule(steps=30, learning_rate=0.03)
BATCHED = Schedule(steps=60, learning_rate=0.03, batch_size=1024)
FOR_IMAGES = Schedule(steps=300, learning_rate=0.001, batch_size=128)


@dataclass(frozen=True)
class Agreement:
    """An encoder to `width` numbers, an aggregator of two encodings, and a linear predictor.

    The default encoder is linear, and for images the paper's network of 128, 64 and 32 units.
    `untrained` is the agreement of every pair while too few edges have two labelled ends.
    Training sees as many agreeing as disagreeing pairs; `calibrated` then shifts the odds to the share
    of labelled edges that really agree.
    """

    encoder: BackboneChoice | None = None
    width: int = 32
    aggregator: str | Aggregator = "squared-difference"
    uses_weight: bool = False
    untrained: float = 1.0
    calibrated: bool = True
    schedule: Schedule | None = None

    def score(
        self, pairs: Graph, labels: np.ndarray, features: Matrix, graph: Graph | None, device: str
    ) -> np.ndarray:
        """Train on the labelled edges of `graph`, or with None on any labelled pairs, and score `pairs`."""
        examples = balanced_pairs(labels, graph, np.random.default_rng(int(torch.randint(2**31, ()))))
        if examples is None:
            return np.full(pairs.edge_count, self.untrained, np.float32)
        backbone = as_backbone(
            self.encoder or (MLP((128, 64), 0) if features.ndim == 4 else MLP(())), features.shape[1:]
        )
        encoder = Learner(backbone, Batcher(features, graph or pairs, backbone.hops, device), self.width)
        schedule = self.schedule or (
            FOR_IMAGES if features.ndim == 4 else BATCHED if encoder.inputs.needs_batches else FULL_BATCH
        )
        aggregator = self._aggregator()
        width = aggregator(*torch.zeros(2, 1, self.width)).shape[1]
        scorer = PairScorer(width, facts=int(self.uses_weight)).to(device)

        def facts(edges: np.ndarray) -> Tensor:
            if not self.uses_weight:
                return torch.zeros(len(edges), 0, device=device)
            links = (graph or pairs).adjacency
            return torch.tensor(links[edges[:, 0], edges[:, 1]] / links.data.mean(), device=device)[:, None]

        rows, ends = torch.tensor(examples, device=device).unique(return_inverse=True)
        agrees = torch.tensor(labels[examples[:, 0]] == labels[examples[:, 1]], device=device).float()
        example_facts = facts(examples)

        def loss() -> Tensor:
            step = Step(encoder.network, encoder.inputs, schedule.batch_size or 1024, whole=False)
            chosen, chosen_facts, truth = step.sample(ends, example_facts, agrees)
            if schedule.batch_size is None:
                gaps = aggregate(step.logits(rows), chosen, aggregator)
            else:
                gaps = aggregator(*step.logits(rows[chosen.T.flatten()]).chunk(2))
            return binary_cross_entropy_with_logits(scorer(gaps, chosen_facts), truth)

        optimise(nn.ModuleList([encoder.network, scorer]), loss, schedule)
        embeddings = encoder.outputs()
        with torch.no_grad():
            blocks = np.array_split(pairs.edges, pairs.edge_count // 2**14 + 1)
            scores = [
                scorer(aggregate(embeddings, torch.tensor(b, device=device), aggregator), facts(b))
                for b in blocks
            ]
        shift = _log_odds_of_agreeing(labels, graph) if self.calibrated and graph is not None else 0
        return (torch.cat(scores) + shift).sigmoid().cpu().numpy()

    def _aggregator(self) -> Aggregator:
        if not isinstance(self.aggregator, str):
            return self.aggregator
        if self.aggregator not in AGGREGATORS:
            raise InputError(f"Unknown aggregator {self.aggregator!r}; choose from {', '.join(AGGREGATORS)}.")
        return AGGREGATORS[self.aggregator]


def _labelled_edges(labels: np.ndarray, graph: Graph | None) -> tuple[np.ndarray, np.ndarray]:
    """The edges with two labelled ends, and whether each agrees."""
    edges = np.empty((0, 2), np.int64) if graph is None else graph.edges
    heads, tails = labels[edges[:, 0]], labels[edges[:, 1]]
    both = (heads >= 0) & (tails >= 0)
    return edges.compress(both, axis=0), (heads == tails)[both]


def _log_odds_of_agreeing(labels: np.ndarray, graph: Graph) -> float:
    agree = _labelled_edges(labels, graph)[1]
    return float(np.log((agree.sum() + 1) / ((~agree).sum() + 1)))


def balanced_pairs(labels: np.ndarray, graph: Graph | None, rng: np.random.Generator) -> np.ndarray | None:
    """As many agreeing as disagreeing labelled pairs: the graph's edges first, then random non-edges."""
    labelled = np.flatnonzero(labels >= 0)
    edges, agree = _labelled_edges(labels, graph)
    if graph is not None and len(edges) < LEAST_EDGES:
        return None
    if len(edges) > MOST_PAIRS:
        some = rng.choice(len(edges), MOST_PAIRS, replace=False)
        edges, agree = edges[some], agree[some]
    count = max(
        agree.sum(), (~agree).sum(), 1 if graph else int(np.clip(4 * len(labelled), 4096, MOST_PAIRS))
    )

    by_class = labelled[np.argsort(labels[labelled], kind="stable")]
    sizes = np.bincount(labels[labelled])
    heads = rng.choice(labelled, 3 * count)
    size, start = sizes[labels[heads]], (np.cumsum(sizes) - sizes)[labels[heads]]
    same = by_class[start + rng.integers(size)]
    other = by_class[(start + size + rng.integers(len(labelled) - size)) % len(labelled)]
    sides = []
    for given, tails in ((edges[agree], same), (edges[~agree], other)):
        fresh = heads != tails if graph is None else (heads != tails) & (graph.adjacency[heads, tails] == 0)
        sides.append(np.vstack([given, np.column_stack([heads, tails])[fresh]])[:count])
    shorter = min(len(side) for side in sides)
    return np.vstack([side[:shorter] for side in sides]) if shorter else None
