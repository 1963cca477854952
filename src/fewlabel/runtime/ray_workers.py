"""Ray Core, Ray Data and Ray Train as workers. They call the same functions as a local run."""

import logging
import pickle
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl
import ray
import ray.data
import torch
from ray.train import FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer
from torch import Tensor

from fewlabel.data.partitions import Partitions
from fewlabel.errors import InputError
from fewlabel.runtime.tasks import Team

# Beyond this, each worker's share of a mini-batch is too small to pay for averaging the gradients.
LARGEST_TEAM = 8
RETRIES = 3


class RayWorkers:
    """Where this process has a GPU, each task gets one too."""

    def __init__(self) -> None:
        self.gpus = int(torch.cuda.is_available())

    @property
    def count(self) -> int:
        return max(1, int(ray.cluster_resources().get("GPU" if self.gpus else "CPU", 1)))

    def each[Result](self, function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        task, shared = ray.remote(num_gpus=self.gpus, max_retries=RETRIES)(_attempt), ray.put(function)
        running: deque[Any] = deque()
        for item in items:
            running.append(task.remote(shared, item))
            # Holding back keeps waiting items and results from filling the cluster's memory.
            if len(running) > 2 * self.count:
                yield _outcome(ray.get(running.popleft()))
        while running:
            yield _outcome(ray.get(running.popleft()))

    def over[Result](self, function: Callable[[pl.DataFrame], Result], table: Partitions) -> Iterator[Result]:
        # Ray's own Parquet reader does not say where a row lay, and labels are tied to rows by position.
        places = ray.data.range(len(table.pieces), override_num_blocks=len(table.pieces))
        places.context.execution_options.preserve_order = True
        places.context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        results = places.map(partial(_on_piece, ray.put(function), table), num_gpus=self.gpus)
        for place, row in enumerate(results.iter_rows()):
            assert row["id"] == place
            yield _outcome(pickle.loads(row["result"]))

    def together[Result](self, function: Callable[[Team], Result]) -> Result:
        with tempfile.TemporaryDirectory() as scratch:
            trainer = TorchTrainer(
                _train,
                train_loop_config={"function": ray.put(function)},
                scaling_config=ScalingConfig(
                    num_workers=min(self.count, LARGEST_TEAM), use_gpu=bool(self.gpus)
                ),
                run_config=RunConfig(
                    storage_path=scratch, failure_config=FailureConfig(max_failures=RETRIES)
                ),
            )
            return _outcome(trainer.fit().return_value)  # type: ignore[attr-defined]


@dataclass(frozen=True)
class _Team:
    rank: int
    size: int

    def average(self, gradients: Sequence[Tensor]) -> list[Tensor]:
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        torch.distributed.all_reduce(flat)
        parts = (flat / self.size).split([gradient.numel() for gradient in gradients])
        return [part.view(gradient.shape) for part, gradient in zip(parts, gradients, strict=True)]


def _train(config: dict[str, Any]) -> Any:
    team = _Team(torch.distributed.get_rank(), torch.distributed.get_world_size())
    return _attempt(ray.get(config["function"]), team)


def _on_piece(function: Any, table: Partitions, row: dict[str, Any]) -> dict[str, Any]:
    return row | {"result": pickle.dumps(_attempt(ray.get(function), table.read(table.pieces[row["id"]])))}


def _attempt(function: Callable[[Any], Any], item: Any) -> Any:
    """A user's mistake comes back as a value, or Ray would bury its message in a traceback."""
    try:
        return function(item)
    except InputError as error:
        return error


def _outcome(result: Any) -> Any:
    if isinstance(result, InputError):
        raise result
    return result
