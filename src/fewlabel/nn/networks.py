"""The modules that backbones build. Each gives a hidden layer and logits for a batch."""

import torch
from torch import Tensor, nn

from fewlabel.errors import InputError
from fewlabel.graph.sparse import Sparse
from fewlabel.nn.batching import Feed
from fewlabel.nn.layers import Dropout
from fewlabel.runtime.devices import quick_precision


class Network(nn.Module):
    """`embed` gives the last hidden layer, and `read_out` turns that into logits."""

    def embed(self, batch: Feed) -> Tensor:
        raise NotImplementedError

    def read_out(self, hidden: Tensor, batch: Feed) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Feed) -> tuple[Tensor, Tensor]:
        hidden = self.embed(batch)
        logits = self.read_out(hidden, batch)
        return (hidden, logits) if batch.wanted is None else (hidden[batch.wanted], logits[batch.wanted])


class ForImages(nn.Module):
    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, images: Tensor) -> Tensor:
        with quick_precision(images.device.type):
            # Pooling is vectorised only in the channels-last layout.
            return self.layers(images.contiguous(memory_format=torch.channels_last)).float()


class Rowwise(Network):
    def __init__(self, body: nn.Module, head: nn.Module) -> None:
        super().__init__()
        self.body, self.head = body, head

    def embed(self, batch: Feed) -> Tensor:
        return self.body(batch.features)

    def read_out(self, hidden: Tensor, batch: Feed) -> Tensor:
        return self.head(hidden)


class TwoHops(Network):
    def __init__(self, first: nn.Module, activation: nn.Module, second: nn.Module, dropout: float) -> None:
        super().__init__()
        self.first, self.activation, self.second = first, activation, second
        self.dropout = Dropout(dropout)

    def embed(self, batch: Feed) -> Tensor:
        x = batch.features if isinstance(batch.features, Sparse) else batch.features.flatten(1)
        return self.activation(self.first(self.dropout(x), batch.links[0]))

    def read_out(self, hidden: Tensor, batch: Feed) -> Tensor:
        return self.second(hidden, batch.links[1])


class Wrapped(Network):
    """Its logits stand in for a hidden layer."""

    def __init__(self, module: nn.Module, outputs: int) -> None:
        super().__init__()
        self.module, self.outputs = module, outputs

    def embed(self, batch: Feed) -> Tensor:
        x = batch.features.dense() if isinstance(batch.features, Sparse) else batch.features
        indices = (torch.stack([links.pattern.columns.long(), links.pattern.rows]) for links in batch.links)
        logits = self.module(x, *indices)
        if (found := tuple(getattr(logits, "shape", ()))) != (len(x), self.outputs):
            raise InputError(
                f"Your module must return one tensor of rows x outputs, here {len(x), self.outputs}, "
                f"but it gave {found or type(logits).__name__}."
            )
        return logits

    def read_out(self, hidden: Tensor, batch: Feed) -> Tensor:
        return hidden
