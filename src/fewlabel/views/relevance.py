"""What the unlabelled rows say of each space: one that agrees with nothing else probably says nothing."""

from collections.abc import Sequence

import numpy as np

from fewlabel.data.features import Matrix
from fewlabel.graph import Graph
from fewlabel.model.spaces import Space
from fewlabel.views.offers import Offer

ROWS, EDGES, LEADING = 4000, 8000, 8
# The agreement at which a space no longer counts as isolated.
NOTABLE = 0.1


def space_statistics(
    offers: Sequence[Offer], spaces: Sequence[tuple[Space, Matrix]], graph: Graph | None
) -> list[dict[str, float]]:
    """Spaces of one origin agree by construction, so only other origins and the links can vouch for one."""

    def points(place: int, rows: np.ndarray | slice) -> np.ndarray:
        (space, wide), last = spaces[place], offers[place].categories
        return wide[rows][:, -last:] if last else space.compact(wide[rows])[:, :LEADING]

    origins, found = [own.origin for own in offers], []
    sample = slice(None, None, spaces[0][1].shape[0] // ROWS + 1)
    leading = [points(place, sample) for place in range(len(offers))] if len(set(origins)) > 1 else []
    for place, offer in enumerate(offers):
        others = (own for own, origin in zip(leading, origins, strict=False) if origin != offer.origin)
        agreements = [agreement(leading[place], own) for own in others]
        linked = 0.0
        if graph is not None and graph.edge_count:
            edges = graph.edges[:: graph.edge_count // EDGES + 1]
            agreements.append(linked := agreement(*(points(place, ends) for ends in edges.T)))
        isolated, size = (
            np.exp(-max(agreements, default=np.inf) / NOTABLE),
            np.log1p(min(offer.cells, 50)) - 2,
        )
        twin, counts = origins.count(offer.origin) > 1, offer.plain.form == "counts"
        is_text = twin and offer.origin != "columns"
        found.append(
            {
                "size": size,
                "isolated": isolated,
                "isolated_size": isolated * size,
                "isolated_text": isolated * is_text,
                "isolated_categories": isolated * (offer.origin == "categories"),
                "linked": linked,
                "embedding": offer.plain.form == "encoded",
                "words": is_text and counts,
                "also_counts": twin and counts and not is_text,
                "also_table": twin and offer.plain.form == "table",
                "categories": offer.origin == "categories",
            }
        )
    return found


def agreement(left: np.ndarray, right: np.ndarray) -> float:
    """The largest canonical correlation, less what chance gives."""
    first, second = _whitened(left), _whitened(right)
    if not first.size or not second.size:
        return 0.0
    chance = (first.shape[1] ** 0.5 + second.shape[1] ** 0.5 + 0.5) / len(first) ** 0.5
    return max(0.0, float(np.linalg.norm(first.T @ second, 2)) - chance)


def _whitened(points: np.ndarray) -> np.ndarray:
    """Outliers are clipped first, since two that meet by chance would pass for a correlation."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    limits = 3 * centred.std(axis=0)
    centred = centred.clip(-limits, limits)
    centred -= centred.mean(axis=0)
    spread, axes = np.linalg.eigh(centred.T @ centred)
    kept = spread > 1e-6 * spread[-1] + 1e-20
    return centred @ (axes[:, kept] / np.sqrt(spread[kept]))
