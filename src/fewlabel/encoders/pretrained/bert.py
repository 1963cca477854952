"""A BERT sentence encoder in plain PyTorch, whose embeddings equal those of Sentence Transformers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu

from fewlabel.encoders.pretrained.hub import model_folder, read_json
from fewlabel.encoders.pretrained.layers import Layers, is_plain, load_layers
from fewlabel.encoders.pretrained.sentence_settings import FILES, SentenceSettings, read_settings

# Tokens in one pass. On a CPU, few stay in its cache and need little padding.
CPU_TOKENS, GPU_TOKENS = 1024, 16_384


@dataclass(frozen=True)
class Bert:
    layers: Layers
    settings: SentenceSettings

    @torch.inference_mode()
    def embed(self, texts: list[str]) -> np.ndarray:
        prompted = [self.settings.prompt + text for text in texts]
        ids = [encoding.ids for encoding in self.settings.tokenizer.encode_batch_fast(prompted)]
        order = sorted(range(len(ids)), key=lambda row: -len(ids[row]))
        budget, pooled, start = CPU_TOKENS if self.layers.device == "cpu" else GPU_TOKENS, [], 0
        while start < len(order):
            rows = order[start : start + max(1, budget // len(ids[order[start]]))]
            pooled.append(self._pooled([ids[row] for row in rows]))
            start += len(rows)
        return torch.cat(pooled).float().cpu().numpy()[np.argsort(order)]

    def _pooled(self, ids: list[list[int]]) -> Tensor:
        width = max(map(len, ids))
        padded = torch.tensor([row + [-1] * (width - len(row)) for row in ids], device=self.layers.device)
        real = padded >= 0
        states = last_states(self.layers, padded.clamp(min=0), real[:, None, None])
        if self.settings.pooling == "cls":
            return states[:, 0]
        return (states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)


def last_states(layers: Layers, ids: Tensor, mask: Tensor) -> Tensor:
    """Post-norm blocks: x = norm(x + attention(x)), then x = norm(x + mlp(x))."""
    words, types, positions = (
        layers.weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "token_type", "position")
    )
    x = layers.norm("embeddings.LayerNorm", words[ids] + types[0] + positions[: ids.shape[1]])
    for number in range(layers.depth):
        block = f"encoder.layer.{number}"
        attended = layers.attention(f"{block}.attention.self", x, mask)
        x = x + layers.linear(f"{block}.attention.output.dense", attended)
        x = layers.norm(f"{block}.attention.output.LayerNorm", x)
        hidden = gelu(layers.linear(f"{block}.intermediate.dense", x))
        x = layers.norm(f"{block}.output.LayerNorm", x + layers.linear(f"{block}.output.dense", hidden))
    return x


def load_bert(model: str, device: str, cache: str | None = None, revision: str | None = None) -> Bert | None:
    """None if the model's files ask for anything that is not done here."""
    if not (folder := model_folder(model, FILES, cache, revision)):
        return None
    config = read_json(folder / "config.json")
    if not is_plain(config, "bert") or config.get("position_embedding_type", "absolute") != "absolute":
        return None
    if not (settings := read_settings(folder, config.get("max_position_embeddings", 512))):
        return None
    layers = load_layers(model, config, "embeddings.LayerNorm.weight", device, cache, revision)
    return Bert(layers, settings) if layers else None
