"""Image embeddings."""

from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from fewlabel.data.pictures import image_content, open_image
from fewlabel.data.pretrained.store import cached_embeddings, loading, model_identity

# DINOv2 takes any size. Enlarging thumbnails only this far is four times as fast as its usual 224.
THUMBNAIL_SIDE = 64
THUMBNAIL_INPUT = 112
_BLANK = Image.new("RGB", (32, 32))


def embed_images(sources: list[Any], model: str, side: int) -> np.ndarray:
    """A unit row for each image, and zeros for a missing one. `side` is the images' typical size."""
    identity, thumbnails = model_identity(model), side <= THUMBNAIL_SIDE
    images = [_BLANK if source is None else source for source in sources]

    def embed(rows: list[int]) -> np.ndarray:
        return _embed([open_image(images[row], row) for row in rows], *_load(model, identity), thumbnails)

    name = f"{'thumbnail' if thumbnails else 'image'} {identity}"
    vectors = cached_embeddings(name, range(len(images)), lambda row: image_content(images[row], row), embed)
    vectors[[source is None for source in sources]] = 0
    return vectors


def _embed(images: list[Image.Image], processor: Any, network: Any, thumbnails: bool) -> np.ndarray:
    import torch

    if thumbnails and network.config.model_type == "dinov2":
        enlarged = [image.resize((THUMBNAIL_INPUT, THUMBNAIL_INPUT)) for image in images]
        inputs = processor(enlarged, do_resize=False, do_center_crop=False, return_tensors="pt")
    else:
        inputs = processor(images, return_tensors="pt")
    with torch.inference_mode():
        states = network(
            pixel_values=inputs["pixel_values"].to(network.device, network.dtype)
        ).last_hidden_state
    # A transformer's class token or a CNN's mean; a checkpoint's own pooling layer may be untrained.
    return (states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))).float().cpu().numpy()


@lru_cache(maxsize=1)
def _load(model: str, identity: str) -> tuple[Any, Any]:
    with loading(model, "image"):
        import torch
        from transformers import AutoImageProcessor, AutoModel

        network = AutoModel.from_pretrained(model, trust_remote_code=False)
        network = getattr(network, "vision_model", network).to("cuda" if torch.cuda.is_available() else "cpu")
        return AutoImageProcessor.from_pretrained(model, trust_remote_code=False), network.eval()
