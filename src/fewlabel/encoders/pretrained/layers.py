"""A transformer's layers as functions of its saved weights. Importing Transformers takes seconds."""

from dataclasses import dataclass
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from fewlabel.encoders.pretrained.hub import agrees, model_folder

WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class Layers:
    """Layers go by their names in the checkpoint. States are batch x tokens x width."""

    weights: dict[str, Tensor]
    depth: int
    heads: int
    epsilon: float
    device: str

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, *self.pair(name))

    def norm(self, name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self.pair(name), self.epsilon)

    def attention(self, name: str, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Multi-head self-attention, before its output projection."""
        query, key, value = (
            self.linear(f"{name}.{part}", x).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        return functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


def is_plain(config: dict[str, Any], model_type: str) -> bool:
    """Whether config.json describes this architecture, with GELU and in float32."""
    return (
        config.get("model_type") == model_type
        and {"num_hidden_layers", "num_attention_heads", "layer_norm_eps"} <= config.keys()
        and (config.get("dtype") or config.get("torch_dtype")) in (None, "float32")
        and agrees(config, hidden_act="gelu", is_decoder=False, is_causal=False)
        and agrees(config, quantization_config=None, auto_map=None, transformers_weights=None)
    )


def load_layers(
    model: str,
    config: dict[str, Any],
    telltale: str,
    device: str,
    cache: str | None = None,
    revision: str | None = None,
) -> Layers | None:
    """None unless the weights are one file of float32. `telltale` is a name that other layouts lack."""
    folder = model_folder(model, [WEIGHTS, "adapter_config.json"], cache, revision)
    if not folder or not (folder / WEIGHTS).is_file() or (folder / "adapter_config.json").exists():
        return None
    weights = {
        name: saved for name, saved in load_file(folder / WEIGHTS).items() if saved.is_floating_point()
    }
    if telltale not in weights or any(weight.dtype != torch.float32 for weight in weights.values()):
        return None
    weights = {name: weight.to(device) for name, weight in weights.items()}
    depth, heads = config["num_hidden_layers"], config["num_attention_heads"]
    return Layers(weights, depth, heads, config["layer_norm_eps"], device)
