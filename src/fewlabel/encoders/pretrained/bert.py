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
        ids, vectors = self.tokenised(texts), torch.empty(len(texts), self.width)
        for rows in self.batches(ids):
            states, real = self.first_states([ids[row] for row in rows])
            vectors[rows] = self.pooled(self.through(states, real, range(self.layers.depth)), real).cpu()
        return vectors.numpy()

    @property
    def width(self) -> int:
        return len(self.layers.weights["embeddings.LayerNorm.weight"])

    def tokenised(self, texts: list[str]) -> list[list[int]]:
        prompted = [self.settings.prompt + text for text in texts]
        return [encoding.ids for encoding in self.settings.tokenizer.encode_batch_fast(prompted)]

    def batches(self, ids: list[list[int]]) -> list[list[int]]:
        """Rows of like length."""
        order = sorted(range(len(ids)), key=lambda row: -len(ids[row]))
        budget, batches, start = CPU_TOKENS if self.layers.device == "cpu" else GPU_TOKENS, [], 0
        while start < len(order):
            batches.append(order[start : start + max(1, budget // len(ids[order[start]]))])
            start += len(batches[-1])
        return batches

    def first_states(self, ids: list[list[int]]) -> tuple[Tensor, Tensor]:
        """And which tokens are real, not padding."""
        layers, length = self.layers, max(map(len, ids))
        padded = torch.tensor([row + [-1] * (length - len(row)) for row in ids], device=layers.device)
        words, types, positions = (
            layers.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "token_type", "position")
        )
        summed = words[padded.clamp(min=0)] + types[0] + positions[:length]
        return layers.norm("embeddings.LayerNorm", summed), padded >= 0

    def through(self, x: Tensor, real: Tensor, blocks: range) -> Tensor:
        """Post-norm blocks: x = norm(x + attention(x)), then x = norm(x + mlp(x))."""
        layers = self.layers
        for block in map(block_name, blocks):
            attended = layers.attention(f"{block}attention.self", x, real[:, None, None])
            x = x + layers.linear(f"{block}attention.output.dense", attended)
            x = layers.norm(f"{block}attention.output.LayerNorm", x)
            hidden = gelu(layers.linear(f"{block}intermediate.dense", x))
            x = layers.norm(f"{block}output.LayerNorm", x + layers.linear(f"{block}output.dense", hidden))
        return x

    def pooled(self, states: Tensor, real: Tensor) -> Tensor:
        if self.settings.pooling == "cls":
            return states[:, 0].float()
        return (states * real[..., None]).sum(dim=1).float() / real.sum(dim=1, keepdim=True)


def block_name(number: int) -> str:
    """What the names of its weights start with."""
    return f"encoder.layer.{number}."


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
