"""The parts of PyTorch Geometric that the peers use."""

import torch

# Its release 2.8 calls this as it is imported, and PyTorch 2.16 has dropped it.
torch.jit.script = lambda code: code

from torch_geometric.nn import GCNConv  # noqa: E402
from torch_geometric.nn.conv.gcn_conv import gcn_norm  # noqa: E402
from torch_geometric.nn.models import LabelPropagation  # noqa: E402
from torch_geometric.utils import to_torch_csr_tensor, to_undirected  # noqa: E402

__all__ = ["GCNConv", "LabelPropagation", "gcn_norm", "to_torch_csr_tensor", "to_undirected"]
