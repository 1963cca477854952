"""The one training loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from fewlabel.errors import InputError
from fewlabel.nn.resuming import restore, snapshot
from fewlabel.runtime.checkpoints import Slot
from fewlabel.runtime.progress import track
from fewlabel.runtime.tasks import Team

Weights = dict[str, np.ndarray]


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
    team: Team | None = None,
    name: object = None,
) -> None:
    """Adam on `loss`. A `score` picks which weights the module is left at, and changes nothing else.

    Training that has a `name` within its job can be resumed.
    """
    update, slot = Adam(module, schedule, team), Slot(name)
    done, best, best_weights = 0, -float("inf"), None
    if saved := slot.load():
        done, best, best_weights, state = saved
        restore(module, update.moments, state)
    module.train()
    for step in track(range(done + 1, schedule.steps + 1), "Training"):
        update(loss())
        if score is not None and (step % schedule.check_every == 0 or step == schedule.steps):
            module.eval()
            with torch.no_grad():
                if (current := score()) >= best:
                    best, best_weights = current, weights_of(module)
            module.train()
        if slot.due or (step == schedule.steps and slot.kept):
            slot.save((step, best, best_weights, snapshot(module, update.moments)))
    if best_weights is not None:
        load_weights(module, best_weights)
    module.eval()


def weights_of(module: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Weights) -> None:
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        detail = " ".join(str(error).split())
        raise InputError(f"Pass the same network that the model was fitted with. {detail:.300}") from error


class Adam:
    """PyTorch's fused Adam. Its `Optimizer` class would import the compiler, which takes a second."""

    def __init__(self, module: nn.Module, schedule: Schedule, team: Team | None = None) -> None:
        self.schedule, self.team = schedule, team
        self.parameters: list[Tensor] = [p for p in module.parameters() if p.requires_grad]
        self.means = [torch.zeros_like(p) for p in self.parameters]
        self.squares = [torch.zeros_like(p) for p in self.parameters]
        self.counts = [torch.zeros((), device=p.device) for p in self.parameters]

    @property
    def moments(self) -> list[Tensor]:
        return [*self.means, *self.squares, *self.counts]

    def __call__(self, loss: Tensor) -> None:
        gradients: Sequence[Tensor] = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        if self.team is not None:
            gradients = self.team.average(gradients)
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
