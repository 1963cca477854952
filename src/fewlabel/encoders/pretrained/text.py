"""Sentence embeddings."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from fewlabel.data.defaults import DEFAULT_TEXT_MODEL
from fewlabel.encoders.pretrained.hub import cache_first, loading, trying
from fewlabel.encoders.pretrained.store import cached_embeddings, model_identity

# Models read a few hundred tokens at most; cutting first spares the tokeniser.
MAX_CHARACTERS = 20_000


def embed_texts(texts: list[str], model: str, device: str = "cpu") -> np.ndarray:
    """A unit row for each text, and zeros for an empty one. `device` may be "auto"."""
    identity = model_identity(model)

    def embed(rows: list[int]) -> np.ndarray:
        from fewlabel.runtime.devices import quick_precision

        batch = [texts[row][:MAX_CHARACTERS] for row in rows]
        encode, chosen = _load(model, identity, device)
        with quick_precision(chosen.partition(":")[0]):
            return encode(batch)

    # Texts of like length share a batch, which saves most of the padding.
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    vectors = cached_embeddings(f"text {identity}", order, lambda row: texts[row].encode(), embed)
    vectors[[not text for text in texts]] = 0
    return vectors


@lru_cache(maxsize=1)
def _load(model: str, identity: str, device: str) -> tuple[Callable[[list[str]], np.ndarray], str]:
    """A function that embeds texts, and the device on which it runs."""
    from fewlabel.encoders.pretrained.bert import load_bert
    from fewlabel.runtime.devices import choose_device

    device = choose_device(device)
    with loading(model, "text"):
        if bert := load_bert(model, device, os.getenv("SENTENCE_TRANSFORMERS_HOME")):
            encode = bert.embed
        else:
            network = cache_first(partial(_sentence_transformer, model, device))
            encode = partial(network.encode, show_progress_bar=False)
    # Almost any Transformers model loads, and only a trial shows whether it embeds a batch of texts.
    with trying(model, "text", "sentence encoder", DEFAULT_TEXT_MODEL):
        encode(["one", "one more"])
    return encode, device


def _sentence_transformer(model: str, device: str, offline: bool) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers import PreTrainedTokenizerBase

    network = SentenceTransformer(model, device=device, trust_remote_code=False, local_files_only=offline)
    # A download that stopped before the vocabulary still loads, and takes every word for unknown.
    tokenizer = getattr(network, "tokenizer", None)
    if isinstance(tokenizer, PreTrainedTokenizerBase) and len(tokenizer) <= len(tokenizer.all_special_ids):
        raise FileNotFoundError("its tokenizer has no vocabulary")
    return network
