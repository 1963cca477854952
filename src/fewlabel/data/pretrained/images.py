"""Image embeddings."""

from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from fewlabel.data.pictures import image_content, open_image
from fewlabel.data.pretrained.store import cached_embeddings, loading, model_identity

_BLANK = Image.new("RGB", (32, 32))


def embed_images(sources: list[Any], model: str, device: str = "cpu") -> np.ndarray:
    """A unit row for each image, and zeros for a missing one."""
    identity = model_identity(model)
    images = [_BLANK if source is None else source for source in sources]

    def embed(rows: list[int]) -> np.ndarray:
        return _embed([open_image(images[row], row) for row in rows], *_load(model, identity, device))

    vectors = cached_embeddings(
        f"image {identity}", range(len(images)), lambda row: image_content(images[row], row), embed
    )
    vectors[[source is None for source in sources]] = 0
    return vectors


def _embed(images: list[Image.Image], processor: Any, network: Any) -> np.ndarray:
    import torch

    from fewlabel.half_width import quick_precision

    inputs = processor(images, return_tensors="pt")
    with torch.inference_mode(), quick_precision(network.device.type):
        states = network(
            pixel_values=inputs["pixel_values"].to(network.device, network.dtype)
        ).last_hidden_state
    # A transformer's class token or a CNN's mean; a checkpoint's own pooling layer may be untrained.
    return (states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))).float().cpu().numpy()


@lru_cache(maxsize=1)
def _load(model: str, identity: str, device: str) -> tuple[Any, Any]:
    with loading(model, "image"):
        from transformers import AutoImageProcessor, AutoModel

        network = AutoModel.from_pretrained(model, trust_remote_code=False)
        network = getattr(network, "vision_model", network).to(device)
        return AutoImageProcessor.from_pretrained(model, trust_remote_code=False), network.eval()
