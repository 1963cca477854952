"""Layers that take sparse or dense input."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from fewlabel.graph.sparse import Sparse


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor | Sparse) -> Tensor:
        if isinstance(x, Tensor) and self.weight.shape[1] < 32:
            # With few outputs, BLAS is about four times as quick on the transposed product.
            product = (self.weight.T.contiguous() @ x.T).T
        else:
            product = x @ self.weight
        return product if self.bias is None else product.add_(self.bias)


class Dropout(nn.Module):
    """Dropout whose mask is a random window on one long mask: drawing afresh costs more than the layer."""

    _masks: Tensor

    def __init__(self, rate: float, inplace: bool = False) -> None:
        super().__init__()
        self.rate, self.inplace = rate, inplace
        self.register_buffer("_masks", torch.empty(0), persistent=False)

    def forward(self, x: Tensor | Sparse) -> Tensor | Sparse:
        if not self.training or self.rate == 0:
            return x
        if isinstance(x, Sparse):
            return x.with_values(x.values * self._mask(x.values))
        return x.mul_(self._mask(x)) if self.inplace else x * self._mask(x)

    def _mask(self, x: Tensor) -> Tensor:
        slack = 2**16
        if len(self._masks) < x.numel() + slack:
            self._masks = (torch.rand(x.numel() + slack, device=x.device) >= self.rate) / (1 - self.rate)
        start = int(torch.randint(slack, ()))
        return self._masks[start : start + x.numel()].view(x.shape).to(x.dtype)


class Convolution(nn.Module):
    """Kipf and Welling's layer: the normalised adjacency times X W."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = Linear(inputs, outputs, bias=False)

    def forward(self, x: Tensor | Sparse, links: Sparse) -> Tensor:
        (targets, sources), (inputs, outputs) = links.shape, self.linear.weight.shape
        # Either order gives the same. A sparse product costs about eight times as much a number.
        saved, added = (sources - targets) * inputs * outputs, 8 * len(links.values) * (inputs - outputs)
        return self.linear(links @ x) if isinstance(x, Tensor) and saved > added else links @ self.linear(x)


class Attention(nn.Module):
    """The layer of Velickovic et al. Attention exists only on edges, so memory is linear in them."""

    def __init__(self, inputs: int, units: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.linear = Linear(inputs, heads * units, bias=False)
        self.attend = nn.Parameter(torch.empty(heads, units, 2).uniform_(-1, 1) * math.sqrt(6 / (units + 1)))
        self.bias = nn.Parameter(torch.zeros(heads * units))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor | Sparse, links: Sparse) -> Tensor:
        heads = self.linear(x).unflatten(1, self.attend.shape[:2]).transpose(0, 1).contiguous()
        as_target, as_source = (heads @ self.attend).unbind(dim=2)
        rows, columns = links.pattern.rows, links.pattern.columns.long()
        weights = leaky_relu(as_target[:, rows] + as_source[:, columns], 0.2).clamp(-30, 30).exp()
        totals = weights.new_zeros(len(heads), links.shape[0]).index_add(1, rows, weights)
        weights = self.dropout(weights / totals[:, rows])
        mixed = [links.with_values(w) @ head for w, head in zip(weights, heads, strict=True)]
        return torch.cat(mixed, dim=1) + self.bias


class ResponseNorm(nn.Module):
    """Local response normalisation over nine channels, as a 1 x 1 convolution, which is far quicker."""

    band: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        index = torch.arange(channels)
        band = ((index[:, None] - index).abs() <= 4) * (0.001 / 9)
        self.register_buffer("band", band[:, :, None, None], persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        root = (1 + nn.functional.conv2d(x * x, self.band)).rsqrt()
        return x * root * root.sqrt()
