"""DINOv2 in plain PyTorch, whose class token equals that of Transformers."""

from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import conv2d, gelu, interpolate

from fewlabel.encoders.pretrained.hub import agrees, model_folder, read_json
from fewlabel.encoders.pretrained.layers import Layers, is_plain, load_layers

FILES = ["config.json", "preprocessor_config.json", "processor_config.json"]


@dataclass(frozen=True)
class Dinov2:
    """Takes RGB images of `size`. `mean` and `deviation` are each colour's, from 0 to 1."""

    layers: Layers
    size: tuple[int, int]
    mean: Tensor
    deviation: Tensor

    @torch.inference_mode()
    def embed(self, images: list[Image.Image]) -> np.ndarray:
        pixels = torch.from_numpy(np.stack([np.asarray(image) for image in images])).to(self.layers.device)
        pixels = (pixels / 255 - self.mean) / self.deviation
        return class_token(self.layers, pixels.permute(0, 3, 1, 2)).float().cpu().numpy()


def class_token(layers: Layers, pixels: Tensor) -> Tensor:
    """Pre-norm blocks: x += scale * attention(norm(x)), then x += scale * mlp(norm(x))."""
    x = _tokens(layers, pixels)
    for number in range(layers.depth):
        block = f"encoder.layer.{number}"
        first, second = (layers.weights[f"{block}.layer_scale{step}.lambda1"] for step in (1, 2))
        attended = layers.attention(f"{block}.attention.attention", layers.norm(f"{block}.norm1", x))
        x = x + first * layers.linear(f"{block}.attention.output.dense", attended)
        hidden = gelu(layers.linear(f"{block}.mlp.fc1", layers.norm(f"{block}.norm2", x)))
        x = x + second * layers.linear(f"{block}.mlp.fc2", hidden)
    return layers.norm("layernorm", x[:, 0])


def _tokens(layers: Layers, pixels: Tensor) -> Tensor:
    """The class token and the patches, with the trained grid of positions resized to theirs."""
    kernel, bias = layers.pair("embeddings.patch_embeddings.projection")
    patches = conv2d(pixels, kernel, bias, stride=kernel.shape[2:])
    positions = layers.weights["embeddings.position_embeddings"]
    grid = positions[:, 1:].mT.unflatten(2, (round((positions.shape[1] - 1) ** 0.5), -1))
    patches = patches + interpolate(grid, patches.shape[2:], mode="bicubic")
    first = layers.weights["embeddings.cls_token"] + positions[:, :1]
    return torch.cat([first.expand(len(pixels), -1, -1), patches.flatten(2).mT], dim=1)


def load_dinov2(model: str, device: str) -> Dinov2 | None:
    """None if the model's files ask for anything that is not done here."""
    if not (folder := model_folder(model, FILES)):
        return None
    config, processor, overriding = (read_json(folder / name) for name in FILES)
    crop = processor.get("crop_size")
    supported = (
        is_plain(config, "dinov2")
        and agrees(config, use_swiglu_ffn=False, qkv_bias=True, num_channels=3)
        and not overriding
        and processor.get("image_processor_type") == "BitImageProcessor"
        and agrees(processor, do_center_crop=True, do_rescale=True, rescale_factor=1 / 255, do_normalize=True)
        and not processor.get("do_pad")
        and {"image_mean", "image_std"} <= processor.keys()
        and isinstance(crop, dict)
    )
    telltale = "encoder.layer.0.attention.attention.query.weight"
    if not supported or not (layers := load_layers(model, config, telltale, device)):
        return None
    mean, deviation = (torch.tensor(processor[name], device=device) for name in ("image_mean", "image_std"))
    return Dinov2(layers, (crop["width"], crop["height"]), mean, deviation)
