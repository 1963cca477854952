"""How much each row holds and how many links it has, which distances between unit rows leave out."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from fewlabel.model.spaces import Lengths, Space, log_lengths, smooth_bins
from fewlabel.views.dataset import Dataset

# Of the logarithms. Sizes that differ less say nothing.
LEAST_SPREAD = 0.05


@dataclass(frozen=True, eq=False)
class SizeView:
    """`lengths` is the part that new rows have without their links."""

    source: str
    points: np.ndarray
    lengths: Lengths | None


def size_view(dataset: Dataset, spaces: list[Space]) -> SizeView | None:
    features, graph, parts, lengths = dataset.features, dataset.graph, {}, None
    counts = tuple(space.plain for space in spaces if space.plain.form == "counts")
    if counts and features is not None:
        logs = log_lengths(counts, features)
        if (varied := logs.std(axis=0) > LEAST_SPREAD).any():
            logs = logs[:, varied]
            lengths = Lengths(tuple(compress(counts, varied)), logs.mean(axis=0), logs.std(axis=0))
            parts["row lengths"] = (logs - lengths.centre) / lengths.scale
    if graph is not None and (logs := np.log1p(np.diff(graph.adjacency.indptr))).std() > LEAST_SPREAD:
        parts["numbers of links"] = (logs[:, None] - logs.mean()) / logs.std()
    return (
        SizeView(" and ".join(parts), smooth_bins(np.hstack(list(parts.values()))), lengths)
        if parts
        else None
    )
