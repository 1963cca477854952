"""Choosing a device, and seeding its random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fewlabel.errors import InputError


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed PyTorch for a block, and give the caller's random state back after it."""
    place = torch.device(device)
    # `torch.manual_seed` reaches every GPU, so on the CPU it would disturb them, and on one, all are saved.
    on_cpu = place.type == "cpu"
    kind = "cuda" if on_cpu else place.type
    devices = range(0 if on_cpu else torch.accelerator.device_count())
    with torch.random.fork_rng(devices, device_type=kind), torch.enable_grad():
        (torch.default_generator if on_cpu else torch).manual_seed(seed)
        yield


def choose_device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError, NotImplementedError) as error:
        raise InputError(f"The device {name!r} is not available; use 'auto', 'cpu' or 'cuda'.") from error
    return name
