"""Choosing a device, its precision and its random numbers. Only using one imports PyTorch."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from fewlabel.errors import InputError

_USUAL_DEVICE = re.compile(r"auto|(cpu|cuda|mps|xpu|xla|hpu|mtia)(:\d+)?")


def device_name(name: str) -> str:
    """A check that needs no PyTorch, and so cannot tell whether this machine has the device."""
    if not _USUAL_DEVICE.fullmatch(name):
        raise _unavailable(name)
    return name


def choose_device(name: str) -> str:
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError, NotImplementedError) as error:
        raise _unavailable(name) from error
    return name


def _unavailable(name: str) -> InputError:
    return InputError(f"The device {name!r} is not available; use 'auto', 'cpu' or 'cuda'.")


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Seed PyTorch for a block, and give the caller's random state back after it."""
    import torch

    place = torch.device(device)
    # `torch.manual_seed` reaches every GPU, so on the CPU it would disturb them, and on one, all are saved.
    on_cpu = place.type == "cpu"
    kind = "cuda" if on_cpu else place.type
    devices = range(0 if on_cpu else torch.accelerator.device_count())
    with torch.random.fork_rng(devices, device_type=kind), torch.enable_grad():
        (torch.default_generator if on_cpu else torch).manual_seed(seed)
        yield


def thread_count() -> int:
    """As many as PyTorch is allowed, if it is loaded."""
    return sys.modules["torch"].get_num_threads() if "torch" in sys.modules else os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work that alternates between NumPy and PyTorch. Their idle threads spin, and so halve each
    other's speed."""
    with _thread_pools().limit(limits=1):
        yield


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  # It has a BLAS of its own, and only loaded ones are found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(internal_api="openblas")


def quick_precision(device: str = "cpu") -> AbstractContextManager[Any]:
    """A context in which matrix products and convolutions run in bfloat16, if that is quicker here."""
    import torch

    return torch.autocast("cpu", torch.bfloat16, enabled=device == "cpu" and has_native_bfloat16())


def has_native_bfloat16() -> bool:
    import torch

    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
