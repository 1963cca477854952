"""The one training loop."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from fewlabel.errors import InputError


@dataclass(frozen=True)
class Schedule:
    """`batch_size=None` takes every row in each step. A score, if any, is checked every `check_every`."""

    steps: int = 200
    learning_rate: float = 0.01
    weight_decay: float = 5e-4
    batch_size: int | None = None
    check_every: int = 10


def optimise(
    module: nn.Module,
    loss: Callable[[], Tensor],
    schedule: Schedule,
    score: Callable[[], float] | None = None,
) -> None:
    """Adam on `loss`. A `score` picks which checkpoint the module is left at, and changes nothing else."""
    update = Adam(module, schedule)
    best, best_state = -float("inf"), None
    module.train()
    for step in range(1, schedule.steps + 1):
        update(loss())
        if score is not None and (step % schedule.check_every == 0 or step == schedule.steps):
            module.eval()
            with torch.no_grad():
                if (current := score()) >= best:
                    best, best_state = current, copy.deepcopy(module.state_dict())
            module.train()
    if best_state is not None:
        module.load_state_dict(best_state)
    module.eval()


class Adam:
    """PyTorch's fused Adam. Its `Optimizer` class would import the compiler, which takes a second."""

    def __init__(self, module: nn.Module, schedule: Schedule) -> None:
        self.schedule = schedule
        self.parameters: list[Tensor] = [p for p in module.parameters() if p.requires_grad]
        self.means = [torch.zeros_like(p) for p in self.parameters]
        self.squares = [torch.zeros_like(p) for p in self.parameters]
        self.counts = [torch.zeros((), device=p.device) for p in self.parameters]

    def __call__(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        # The fused kernel walks memory, so each gradient must be laid out as its parameter is.
        aligned = [
            g if g.stride() == p.stride() else torch.empty_like(p).copy_(g)
            for g, p in zip(gradients, self.parameters, strict=True)
        ]
        with torch.no_grad():
            adam(
                self.parameters,
                aligned,
                self.means,
                self.squares,
                [],
                self.counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=self.schedule.learning_rate,
                weight_decay=self.schedule.weight_decay,
                eps=1e-8,
                maximize=False,
            )


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed PyTorch for a block, and give the caller's random state back after it."""
    place = torch.device(device)
    accelerated = place.type != "cpu"
    devices, kind = ([place.index or 0], place.type) if accelerated else ([], "cuda")
    with torch.random.fork_rng(devices, device_type=kind), torch.enable_grad():
        torch.manual_seed(seed)
        yield


def choose_device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError, NotImplementedError) as error:
        raise InputError(f"The device {name!r} is not available; use 'auto', 'cpu' or 'cuda'.") from error
    return name
