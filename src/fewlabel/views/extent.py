"""How far the rows reach, so that one far beyond them can be told."""

import numpy as np

from fewlabel.data.features import LEAST_ROWS, Features, dense, zero_rows
from fewlabel.graph.centres import group_means, k_means_groups
from fewlabel.model.detectors import Ranges, Reach, squared_gaps
from fewlabel.model.spaces import Space

FEWEST_FOR_RANGES, LEAST_VALUES, SAMPLE, SAMPLE_CELLS = 6, 5, 4000, 2**19
FEWEST_FOR_REACH, ROWS_A_CENTRE, MOST_CENTRES = 200, 8, 256


def fit_ranges(features: Features, labelled: np.ndarray) -> Ranges | None:
    """Of the table's measurements. They take in the labels, and end at any wide gap beyond those."""
    block, size = features.blocks[0], len(features)
    if block.kind != "numbers" or block.name != "columns" or size < FEWEST_FOR_RANGES:
        return None
    count = np.clip(SAMPLE_CELLS // block.values.shape[1], 200, SAMPLE)
    rng = np.random.default_rng(0)
    labelled = rng.permutation(labelled)[:count]
    rows = np.union1d(rng.choice(size, min(size, count), replace=False), labelled)
    values = dense(block[rows].without_rare().without_dates().values)
    given, ordered = values[rows.searchsorted(labelled)], np.sort(values.T)
    high, low = _top(ordered, given.max(axis=0)), -_top(-ordered[:, ::-1], -given.min(axis=0))
    return Ranges((high + low) / 2, np.where(high > low, high - low, np.inf))


def _top(ordered: np.ndarray, highest_label: np.ndarray) -> np.ndarray:
    """For columns x rising values: the mean of the last few before a wide gap, since one would be a row's."""
    steps, size = np.diff(ordered), ordered.shape[1]
    ends = (steps > Ranges.GAP * (ordered[:, :-1] - ordered[:, :1])) & (
        ordered[:, :-1] >= highest_label[:, None]
    )
    ends[:, : size // 2] = False
    ends &= (steps > 0).cumsum(axis=1) >= LEAST_VALUES
    # One value in many rows is a code, such as 9999 for unknown.
    ends &= (
        ordered[:, 1:] != np.where(ordered[:, -LEAST_ROWS] == ordered[:, -1], ordered[:, -1], np.nan)[:, None]
    )
    last = np.where(ends.any(axis=1), ends.argmax(axis=1), size - 1)
    return np.take_along_axis(ordered, last[:, None] - np.arange(LEAST_ROWS), axis=1).mean(axis=1)


def fit_reach(space: Space, features: Features) -> Reach:
    """The centres come from half of a sample, and the limit from the other half, which is new to them."""
    rows = np.random.default_rng(0).permutation(len(features))[:SAMPLE]
    points = space.compact(space.wide(features[rows].without_rare().without_dates()))
    points = points[~zero_rows(points)]
    if len(points) < FEWEST_FOR_REACH:
        return Reach(space, np.zeros((1, points.shape[1]), np.float32), np.inf)
    studied, tested = np.array_split(points, 2)
    groups = k_means_groups(studied, min(len(studied) // ROWS_A_CENTRE, MOST_CENTRES), LEAST_ROWS)
    centres = group_means(studied, groups, groups.max() + 1)[0].astype(np.float32)
    usual, unusual = np.quantile(np.sqrt(squared_gaps(tested, centres).clip(0)), [0.5, 0.995])
    # Rows of a few kinds sit on their centres, and one more kind is then no cause for alarm.
    least = 0.5 * points.var(axis=0).sum() * (usual < 0.1 * unusual or unusual < 1e-2)
    return Reach(space, centres, float(max((unusual + (unusual - usual) / 5) ** 2, least)))
