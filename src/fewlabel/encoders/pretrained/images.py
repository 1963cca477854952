"""Image embeddings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from PIL import Image

from fewlabel.data.defaults import DEFAULT_IMAGE_MODEL
from fewlabel.data.pictures import image_content, open_image
from fewlabel.encoders.pretrained.hub import cache_first, loading, trying
from fewlabel.encoders.pretrained.store import cached_embeddings, model_identity

_BLANK = Image.new("RGB", (32, 32))
_MARGIN = (124, 116, 104)  # ImageNet's mean colour, which most models take for zero.


def embed_images(sources: list[Any], model: str, device: str = "cpu", legacy: bool = False) -> np.ndarray:
    """A unit row for each image, and zeros for a missing one.

    `device` may be "auto". `legacy` is as in `ImageEncoder`.
    """
    identity = model_identity(model)
    images = [_BLANK if source is None else source for source in sources]

    def embed(rows: list[int]) -> np.ndarray:
        batch = [open_image(images[row], row, legacy) for row in rows]
        return _load(model, identity, device, legacy).embed(batch)

    vectors = cached_embeddings(
        f"image {identity}" if legacy else f"whole image {identity}",
        range(len(images)),
        lambda row: image_content(images[row], row, legacy),
        embed,
    )
    vectors[[source is None for source in sources]] = 0
    return vectors


@dataclass(frozen=True)
class _Embedder:
    """Images are letterboxed to `size`. With None, the processor sizes them in its own way."""

    encode: Callable[[list[Image.Image]], np.ndarray]
    size: tuple[int, int] | None
    device: str

    def embed(self, images: list[Image.Image]) -> np.ndarray:
        from fewlabel.runtime.devices import quick_precision

        images = [_letterboxed(image, self.size) for image in images] if self.size else images
        with quick_precision(self.device.partition(":")[0]):
            return self.encode(images)


def _letterboxed(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """The whole picture in its own proportions, which labels wide ones better than squashing does."""
    # `ImageOps.pad` fails on a strip so thin that it rounds to no pixels.
    scale = min(size[0] / image.width, size[1] / image.height)
    width, height = (max(1, round(scale * side)) for side in image.size)
    page = Image.new("RGB", size, _MARGIN)
    page.paste(image.resize((width, height)), ((size[0] - width) // 2, (size[1] - height) // 2))
    return page


@lru_cache(maxsize=1)
def _load(model: str, identity: str, device: str, legacy: bool) -> _Embedder:
    from fewlabel.encoders.pretrained.dinov2 import load_dinov2
    from fewlabel.runtime.devices import choose_device

    device = choose_device(device)
    with loading(model, "image"):
        if not legacy and (dinov2 := load_dinov2(model, device)):
            return _Embedder(dinov2.embed, dinov2.size, device)
        processor, network = cache_first(partial(_from_transformers, model))
        network = getattr(network, "vision_model", network).to(device).eval()
    if legacy:
        return _Embedder(partial(_pooled, processor, network, True), None, device)
    with trying(model, "image", "image encoder", DEFAULT_IMAGE_MODEL):
        # Processors state their size in many ways, and some crop as they resize. So see what size comes
        # out, and leave them only the colours to normalise.
        height, width = processor([_BLANK], return_tensors="pt")["pixel_values"].shape[-2:]
        processor.do_resize = processor.do_center_crop = False
        network.config.mask_ratio = 0.0  # A masked autoencoder would hide most of the picture.
        encode = partial(_pooled, processor, network, _has_class_token(network))
        embedder = _Embedder(encode, (width, height), device)
        embedder.embed([_BLANK])
    return embedder


def _from_transformers(model: str, offline: bool) -> tuple[Any, Any]:
    from transformers import AutoImageProcessor, AutoModel

    network = AutoModel.from_pretrained(model, trust_remote_code=False, local_files_only=offline)
    processor = AutoImageProcessor.from_pretrained(model, trust_remote_code=False, local_files_only=offline)
    return processor, network


def _pooled(processor: Any, network: Any, class_token: bool, images: list[Image.Image]) -> np.ndarray:
    import torch

    pixels = processor(images, return_tensors="pt")["pixel_values"]
    with torch.inference_mode():
        states = network(pixel_values=pixels.to(network.device, network.dtype)).last_hidden_state
    # The class token, or else the mean over the picture; a checkpoint's own pooler may be untrained.
    if states.ndim == 3:
        pooled = states[:, 0] if class_token else states.mean(dim=1)
    else:
        pooled = states.mean(dim=(2, 3))
    return pooled.float().cpu().numpy()


def _has_class_token(network: Any) -> bool:
    """Swin and SigLIP have none. One in a pooling head, as AIMv2 has, is not among the states."""
    names = (name for name, _ in network.named_parameters())
    return any(name.endswith(("cls_token", "class_embedding")) and "head" not in name for name in names)
