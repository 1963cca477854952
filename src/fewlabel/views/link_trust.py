"""An agreement model that needs no labels: how likely each link is to be more than chance."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from fewlabel.graph import Graph
from fewlabel.graph.structure import cosines, shared_neighbours
from fewlabel.nn.pairs import PairScorer
from fewlabel.nn.training import Schedule, optimise
from fewlabel.runtime.tasks import slices

SAMPLE = 4000
MOST_TWO_HOP_PATHS = 3e8


def link_trust(graph: Graph, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each edge, one minus its local false discovery rate against random pairs of the same nodes.

    A pair scorer learns to tell edges from random pairs by the likeness of their ends and of their
    neighbourhoods. Its odds are a density ratio, and the least ratio is the share of edges that are random.
    """
    edges = graph.edges
    random = rng.choice(graph.heads, (SAMPLE, 2))
    pairs = np.vstack([edges, random[random[:, 0] != random[:, 1]]])
    leading = [points[:, :width] for width in (8, 32, points.shape[1])]
    likeness = [*(cosines(part, pairs) for part in leading), _likeness_around(graph, points[:, :16], pairs)]
    if np.square(np.diff(graph.adjacency.indptr), dtype=float).sum() < MOST_TWO_HOP_PATHS:
        likeness.append(np.sqrt(shared_neighbours(graph, pairs)))
    table = np.column_stack(likeness)
    facts = torch.tensor(
        (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-6), dtype=torch.float32
    )
    real, fake = facts[: len(edges)], facts[len(edges) :]
    examples = torch.cat([real[torch.from_numpy(rng.integers(len(real), size=len(fake)))], fake])
    truth = (torch.arange(len(examples)) < len(fake)).float()
    scorer = PairScorer(facts=facts.shape[1])
    optimise(
        scorer,
        lambda: binary_cross_entropy_with_logits(scorer(facts=examples), truth),
        Schedule(40, 0.1, 1e-3),
    )
    with torch.no_grad():
        scores, chance = scorer(facts=real).numpy(), np.sort(scorer(facts=fake).numpy())

    # The ratio is read off the ranks: the share of edges in each band, over the share of random pairs.
    bands = np.array([0, 0.5, 0.75, 0.9, 0.97, 0.99, 1])
    band = np.searchsorted(bands[1:-1], np.searchsorted(chance, scores) / len(chance), side="right")
    ratios = np.maximum.accumulate((np.bincount(band, minlength=6) + 1) / (len(edges) * np.diff(bands) + 1))
    return (1 - ratios[0] / ratios)[band].astype(np.float32)


def _likeness_around(graph: Graph, points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """How alike the ends are when each is summed with its other neighbours, which averages noise away."""
    points = np.ascontiguousarray(points)
    sums = graph.adjacency @ points + points
    # The edges come first among the pairs.
    links = np.concatenate([graph.weights, graph.adjacency[tuple(pairs[graph.edge_count :].T)]])

    def likeness(part: slice) -> np.ndarray:
        ends = sums.take(pairs[part].T, axis=0) - links[part, None] * points.take(pairs[part].T[::-1], axis=0)
        lengths = np.einsum("eij,eij->ei", ends, ends)
        return np.einsum("ij,ij->i", *ends) / np.maximum(np.sqrt(lengths[0] * lengths[1]), 1e-30)

    return np.concatenate([likeness(part) for part in slices(len(pairs), 4096)])
