"""Sentence embeddings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from fewlabel.data.defaults import ENGLISH_TEXT_MODEL
from fewlabel.encoders.pretrained.hub import cache_first, loading, trying
from fewlabel.encoders.pretrained.store import cached_embeddings, model_identity
from fewlabel.encoders.pretrained.text_model import TextModel, model_cache

# Models read a few hundred tokens at most; cutting first spares the tokeniser.
MAX_CHARACTERS = 20_000
# Of a text in passages. Most scripts take more bytes a token, so a passage fits the model.
MOST_TOKENS, BYTES_A_TOKEN = 2048, 3.5


@dataclass(frozen=True)
class Reader:
    """A loaded model, which reads up to `tokens` of each text."""

    encode: Callable[[list[str]], np.ndarray]
    tokens: int
    device: str


def embed_texts(texts: list[str], model: TextModel, device: str = "cpu") -> np.ndarray:
    """A unit row for each text, and zeros for an empty one. `device` may be "auto"."""
    identity = model_identity(model.name)

    def embed(rows: list[int]) -> np.ndarray:
        from fewlabel.runtime.devices import quick_precision

        reader = load_reader(model, identity, device)
        parts = [passages(texts[row], reader.tokens) if model.in_passages else [texts[row]] for row in rows]
        with quick_precision(reader.device.partition(":")[0]):
            vectors = reader.encode([model.prompt + part[:MAX_CHARACTERS] for own in parts for part in own])
        return np.add.reduceat(vectors, np.cumsum([0, *map(len, parts[:-1])]))

    # Texts of like length share a batch, which saves most of the padding.
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    name = f"text {identity} {model.revision} {model.prompt!r} {model.in_passages}"
    vectors = cached_embeddings(name, order, lambda row: texts[row].encode(), embed)
    vectors[[not text for text in texts]] = 0
    return vectors


def passages(text: str, tokens: int) -> list[str]:
    """Equal parts of about `tokens` at most. Of a very long text, only some, from its start to its end."""
    count = max(1, math.ceil(len(text.encode()) / (BYTES_A_TOKEN * tokens)))
    read = np.linspace(0, count - 1, min(count, MOST_TOKENS // tokens)).round().astype(int)
    return [text[len(text) * part // count : len(text) * (part + 1) // count] for part in read.tolist()]


@lru_cache(maxsize=2)
def load_reader(model: TextModel, identity: str, device: str) -> Reader:
    from fewlabel.encoders.pretrained.bert import load_bert
    from fewlabel.runtime.devices import choose_device

    device = choose_device(device)
    with loading(model.name, "text"):
        if bert := load_bert(model.name, device, model_cache(), model.revision):
            encode, tokens = bert.embed, bert.settings.tokens
        else:
            network = cache_first(partial(_sentence_transformer, model, device))
            encode, tokens = partial(network.encode, show_progress_bar=False), network.max_seq_length
    # Almost any Transformers model loads, and only a trial shows whether it embeds a batch of texts.
    with trying(model.name, "text", "sentence encoder", ENGLISH_TEXT_MODEL):
        encode(["one", "one more"])
    return Reader(encode, min(tokens or MOST_TOKENS, MOST_TOKENS), device)


def _sentence_transformer(model: TextModel, device: str, offline: bool) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers import PreTrainedTokenizerBase

    network = SentenceTransformer(
        model.name, revision=model.revision, device=device, trust_remote_code=False, local_files_only=offline
    )
    # A download that stopped before the vocabulary still loads, and takes every word for unknown.
    tokenizer = getattr(network, "tokenizer", None)
    if isinstance(tokenizer, PreTrainedTokenizerBase) and len(tokenizer) <= len(tokenizer.all_special_ids):
        raise FileNotFoundError("its tokenizer has no vocabulary")
    return network
