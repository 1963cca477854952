"""Sentence embeddings."""

from functools import lru_cache
from typing import Any

import numpy as np

from fewlabel.data.defaults import DEFAULT_TEXT_MODEL
from fewlabel.encoders.pretrained.store import cached_embeddings, loading, model_identity, trying

# Models read a few hundred tokens at most; cutting first spares the tokeniser.
MAX_CHARACTERS = 20_000


def embed_texts(texts: list[str], model: str, device: str = "cpu") -> np.ndarray:
    """A unit row for each text, and zeros for an empty one."""
    identity = model_identity(model)

    def embed(rows: list[int]) -> np.ndarray:
        from fewlabel.runtime.devices import quick_precision

        batch = [texts[row][:MAX_CHARACTERS] for row in rows]
        network = _load(model, identity, device)
        with quick_precision(network.device.type):
            return network.encode(batch, show_progress_bar=False)

    # Texts of like length share a batch, which saves most of the padding.
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    vectors = cached_embeddings(f"text {identity}", order, lambda row: texts[row].encode(), embed)
    vectors[[not text for text in texts]] = 0
    return vectors


@lru_cache(maxsize=1)
def _load(model: str, identity: str, device: str) -> Any:
    with loading(model, "text"):
        from sentence_transformers import SentenceTransformer

        network = SentenceTransformer(model, device=device, trust_remote_code=False)
    # Almost any Transformers model loads, and only a trial shows whether it embeds a batch of texts.
    with trying(model, "text", "sentence encoder", DEFAULT_TEXT_MODEL):
        network.encode(["one", "one more"], show_progress_bar=False)
    return network
