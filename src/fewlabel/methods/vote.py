"""The head of a method that labels a row by the rows that it links to or resembles."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from fewlabel.data.features import Features, zero_rows
from fewlabel.graph import Graph
from fewlabel.graph.neighbours import nearest
from fewlabel.graph.reduce import principal_axes
from fewlabel.methods.distillation import SAMPLE, distilled
from fewlabel.model.heads import Deferred, LinkVote, Predictor
from fewlabel.model.spaces import Euclidean, Metric, MetricSpace
from fewlabel.views.views import WIDTH

__all__ = ["Euclidean", "NeighbourVote"]
VOTERS, NARROW = 10, 200


@dataclass(frozen=True, eq=False)
class NeighbourVote(Deferred):
    probabilities: np.ndarray

    @classmethod
    def fit(
        cls,
        probabilities: np.ndarray,
        features: Features | None,
        metric: Metric,
        device: str,
        graph: Graph | None = None,
    ) -> Self:
        """Rows whose probabilities are all zero take the vote of the nearest others. With the fit's
        `graph`, new rows can link to the fitted ones."""
        if features is not None and (unreached := zero_rows(probabilities)).any():
            points, probabilities = metric.points(features), probabilities.copy()
            voters = nearest(points[unreached], points[~unreached], VOTERS, device)
            probabilities[unreached] = voters.mean(probabilities[~unreached])
            # An empty sparse row has no neighbours, but is just like other empty ones.
            if (known := zero_rows(points) & ~unreached).any():
                probabilities[zero_rows(probabilities)] = probabilities[known].mean(axis=0)
        return cls(partial(_head, probabilities, features, metric, graph), probabilities)


def _head(
    probabilities: np.ndarray, features: Features | None, metric: Metric, graph: Graph | None
) -> Predictor:
    if features is None:
        return LinkVote(probabilities)
    some = metric.points(features[:: len(features) // SAMPLE + 1])
    narrow = isinstance(some, np.ndarray) and some.shape[1] <= NARROW
    return distilled(
        [MetricSpace(metric, None if narrow else principal_axes(some, WIDTH))], features, graph, probabilities
    )
