"""What training must keep so that, after a kill, it goes on exactly as it would have."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewlabel.runtime.checkpoints import Slot, one_step


def kept_step[Result](name: object, compute: Callable[[], Result]) -> Result:
    """The result of `compute`, which may draw from PyTorch's random numbers and must change nothing else."""
    slot = Slot(name)
    if saved := slot.load():
        torch.set_rng_state(torch.tensor(saved["random"]))
        return saved["result"]
    with one_step():
        result = compute()
    if slot.kept:
        slot.save({"result": result, "random": torch.get_rng_state().numpy()})
    return result


def snapshot(module: nn.Module, moments: Sequence[Tensor]) -> dict[str, Any]:
    return {
        "tensors": [_array(tensor) for tensor in (*module.parameters(), *moments)],
        "buffers": {name: _array(buffer) for name, buffer in module.named_buffers()},
        "random": torch.get_rng_state().numpy(),
    }


@torch.no_grad()
def restore(module: nn.Module, moments: Sequence[Tensor], saved: dict[str, Any]) -> None:
    for tensor, array in zip((*module.parameters(), *moments), saved["tensors"], strict=True):
        tensor.copy_(torch.tensor(array))
    # Buffers are replaced, since dropout's masks grow during training.
    for name, buffer in list(module.named_buffers()):
        owner, _, own = name.rpartition(".")
        setattr(module.get_submodule(owner), own, torch.tensor(saved["buffers"][name], device=buffer.device))
    torch.set_rng_state(torch.tensor(saved["random"]))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()
