"""Independent pieces of work. They run here, one by one, unless a caller has brought in other workers."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Protocol

import polars as pl

from fewlabel.data.partitions import Partitions
from fewlabel.runtime.checkpoints import Slot, one_step
from fewlabel.runtime.devices import one_blas_thread, thread_count
from fewlabel.runtime.progress import track

if TYPE_CHECKING:
    from torch import Tensor

THREAD_ROWS = 4096


class Team(Protocol):
    """One of `size` workers that train a network together."""

    @property
    def rank(self) -> int: ...

    @property
    def size(self) -> int: ...

    def average(self, gradients: Sequence[Tensor]) -> list[Tensor]: ...


class Workers(Protocol):
    def each[Result](self, function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        """The results in the order of `items`."""

    def over[Result](self, function: Callable[[pl.DataFrame], Result], table: Partitions) -> Iterator[Result]:
        """The results for the pieces of `table`, in order."""

    def together[Result](self, function: Callable[[Team], Result]) -> Result:
        """Runs on a team of workers at once, and gives the result of the first."""


workers: ContextVar[Workers | None] = ContextVar("workers", default=None)


def run_each[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], description: str, inputs: object = None
) -> Iterator[Result]:
    """`function` must depend on nothing but its item.

    With `inputs`, the results are checkpointed under them. They must then be arrays and plain values, and
    `inputs` must tell this call from any other in the job.
    """
    whole = Slot(None if inputs is None else (description, inputs))
    slots = [whole.part(number) for number in range(len(items))]
    saved = [slot.load() for slot in slots]
    waiting = [item for item, own in zip(items, saved, strict=True) if own is None]
    others = workers.get() if len(waiting) > 1 else None
    results = map(function, waiting) if others is None else others.each(function, waiting)
    for slot, result in zip(track(slots, description), saved, strict=True):
        if result is None:
            with one_step():
                result = next(results)
            if slot.kept:
                slot.save(result)
        yield result


def run_over[Result](
    function: Callable[[pl.DataFrame], Result], table: Partitions, description: str
) -> Iterator[Result]:
    """`function` of each piece's rows, in order."""
    others = workers.get()
    results = map(function, map(table.read, table.pieces)) if others is None else others.over(function, table)
    return (result for _, result in zip(track(table.pieces, description), results, strict=True))


def in_threads[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work in NumPy, SciPy or scikit-learn that releases the GIL and takes one core by itself."""
    if len(items) == 1:
        return [function(items[0])]
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, items))


def slices(size: int, length: int) -> list[slice]:
    """Equal runs of at most `length` that cover `size`."""
    count = max(1, -(-size // max(1, length)))
    return [slice(size * part // count, size * (part + 1) // count) for part in range(count)]
