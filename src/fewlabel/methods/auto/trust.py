"""An agreement model that needs no labels: how likely each link is to be more than chance."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from fewlabel.graph import Graph
from fewlabel.graph.points import unit_rows
from fewlabel.graph.structure import cosines, shared_neighbours
from fewlabel.nn.pairs import PairScorer
from fewlabel.nn.training import Schedule, optimise

SAMPLE = 4000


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
    table = np.column_stack([*likeness, np.sqrt(shared_neighbours(graph, pairs))])
    facts = torch.tensor(
        (table - table.mean(axis=0)) / np.maximum(table.std(axis=0), 1e-6), dtype=torch.float32
    )
    real, fake = facts[: len(edges)], facts[len(edges) :]
    examples = torch.cat([real[rng.integers(len(real), size=len(fake))], fake])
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
    sums, (heads, tails) = graph.adjacency @ points + points, pairs.T
    link = graph.adjacency[heads, tails][:, None]
    return np.einsum(
        "ij,ij->i",
        unit_rows(sums[heads] - link * points[tails]),
        unit_rows(sums[tails] - link * points[heads]),
    )
