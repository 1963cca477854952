"""An approximate neighbour index: points lie in k-means cells, and a query looks only in its nearest few.

All the queries that look in a cell meet its points in one matrix product, which is what makes it quick.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fewlabel.data.points import fingerprints
from fewlabel.graph.centres import k_means
from fewlabel.graph.exact import BLOCK_ENTRIES, closest, middle, moved
from fewlabel.graph.ragged import descending_in_groups, places_by_key
from fewlabel.runtime.tasks import run_each, slices

SHARD_NEIGHBOURS = 2**20
FAR = 1e30


@dataclass(frozen=True, eq=False)
class Cells:
    """Cell c holds `members[starts[c]:starts[c + 1]]`. `probes` are each point's nearest cells."""

    points: np.ndarray
    origin: np.ndarray
    centres: np.ndarray
    members: np.ndarray
    starts: np.ndarray
    probes: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, probe_count: int, device: str) -> Cells:
        rng, count = np.random.default_rng(0), max(1, round(len(points) ** (2 / 3) / 4))
        sample = points[np.sort(rng.permutation(len(points))[: 32 * count])]
        origin = middle(sample)
        centres, sizes = k_means(rng.permutation(moved(sample, origin)), count, device)
        # A cell too small to hold a query's neighbours would send it to the exact search.
        centres = centres[sizes >= sizes.mean() / 4]
        probes = _probes(points, origin, centres, probe_count, device)
        kept, homes, usual = rng.permutation(len(points)), probes[:, 0], len(points) // count
        if np.bincount(homes).max() > 16 * usual:
            kept = _with_few_copies(points, kept, usual)
        members = kept[np.argsort(homes[kept], kind="stable")]
        sizes = np.bincount(homes[members], minlength=len(centres))
        return cls(points, origin, centres, members, np.cumsum([0, *sizes]), probes)

    def shards(self, queries: np.ndarray, k: int, device: str) -> list[tuple[np.ndarray, np.ndarray]]:
        """Query positions and their probes, in groups that look in much the same cells."""
        probes = self.probes
        if queries is not self.points:
            probes = _probes(queries, self.origin, self.centres, probes.shape[1], device)
        order = np.argsort(probes[:, 0], kind="stable")
        return [(order[part], probes[order[part]]) for part in slices(len(order), SHARD_NEIGHBOURS // k)]

    def search(self, queries: np.ndarray, probes: np.ndarray, k: int, device: str) -> np.ndarray:
        """The `k` nearest points that each query finds, or -1 where its own cell holds too few."""
        # With these two extra columns, a product is half of (a limit minus the squared distance).
        asked = _padded(queries - self.origin, device)
        best = torch.full((len(asked), k), -FAR, device=device)
        found = np.full((len(asked), k), -1)
        for rows, members, scores in self._meetings(asked, probes[:, :1]):
            top = scores.topk(min(k, len(members)), sorted=False)
            best[rows, : len(members)], found[rows, : len(members)] = (
                top.values,
                members[top.indices.cpu().numpy()],
            )
        # The limit is the k-th distance in a query's own cell, so few points of other cells score above 0.
        limits = best.amin(dim=1, keepdim=True)
        asked[:, -1:] = torch.where(limits > -FAR, -limits, -FAR)
        owners, points = [np.repeat(np.arange(len(asked)), k)], [found.ravel()]
        margins = [(best - limits).cpu().numpy().ravel()]
        for rows, members, scores in self._meetings(asked, probes[:, 1:]):
            hits, values = _positive(scores)
            row, member = np.divmod(hits, len(members))
            owners.append(rows[row])
            points.append(members[member])
            margins.append(values)
        return _best_of_each(np.concatenate(owners), np.concatenate(points), np.concatenate(margins), k)

    def _meetings(self, asked: Tensor, probes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, Tensor]]:
        """For each cell: the queries that look in it, its members, and their scores."""
        visitors = np.argsort(probes.ravel(), kind="stable") // max(1, probes.shape[1])
        ends = np.cumsum(np.bincount(probes.ravel(), minlength=len(self.centres)))
        for cell, rows in enumerate(np.split(visitors, ends[:-1])):
            members = self.members[self.starts[cell] : self.starts[cell + 1]]
            if not len(rows) or not len(members):
                continue
            stored = _padded(self.points.take(members, axis=0) - self.origin, asked.device, stored=True)
            for part in slices(len(rows), BLOCK_ENTRIES // len(members)):
                chosen = torch.as_tensor(rows[part], device=asked.device)
                yield rows[part], members, asked.index_select(0, chosen) @ stored.T


def _with_few_copies(points: np.ndarray, rows: np.ndarray, most: int) -> np.ndarray:
    """No cell can part the copies of a row, and any of them will do as a neighbour."""
    return rows[places_by_key(fingerprints(points)[rows]) < most]


def _padded(rows: np.ndarray, device: torch.device | str, stored: bool = False) -> Tensor:
    padded = np.empty((len(rows), rows.shape[1] + 2), np.float32)
    padded[:, :-2] = rows
    padded[:, -2], padded[:, -1] = (np.einsum("ij,ij->i", rows, rows) / -2, 1) if stored else (1, 0)
    return torch.as_tensor(padded, device=device)


def _positive(scores: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions and values of the positive scores. On the CPU, NumPy is four times as quick."""
    flat = scores.view(-1)
    hits = np.flatnonzero(flat.numpy() > 0) if flat.is_cpu else (flat > 0).nonzero()[:, 0].cpu().numpy()
    return hits, flat.numpy()[hits] if flat.is_cpu else flat[torch.from_numpy(hits)].cpu().numpy()


def _best_of_each(owners: np.ndarray, points: np.ndarray, margins: np.ndarray, k: int) -> np.ndarray:
    order = descending_in_groups(owners, margins)
    counts = np.bincount(owners)
    return points[order[(np.cumsum(counts) - counts)[:, None] + np.arange(k)]]


def _probes(rows: np.ndarray, origin: np.ndarray, centres: np.ndarray, count: int, device: str) -> np.ndarray:
    task = partial(_nearest_cells, rows, origin, centres, count, device)
    parts = run_each(task, slices(len(rows), 2**17), "Indexing rows", (rows, origin, centres, count))
    return np.concatenate(list(parts))


def _nearest_cells(
    rows: np.ndarray, origin: np.ndarray, centres: np.ndarray, count: int, device: str, part: slice
) -> np.ndarray:
    # Up to 16 bits, NumPy sorts by radix.
    kind = np.min_scalar_type(len(centres))
    return closest(moved(rows[part], origin), centres, min(count, len(centres)), device).astype(kind)
