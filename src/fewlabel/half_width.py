"""Half-width arithmetic for large networks, on processors that do it natively."""

import torch


def quick_precision(device: str = "cpu") -> torch.autocast:
    """A context in which matrix products and convolutions run in bfloat16, if that is quicker here."""
    features = torch.cpu.get_capabilities()
    native = device == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native)
