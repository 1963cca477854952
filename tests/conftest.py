from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import settings

from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.evidence.evidence import Evidence
from fewlabel.graph.convert import as_graph
from fewlabel.methods.base import Problem
from fewlabel.views.dataset import Dataset

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # The inputs are tiny, and threads only wait for each other.
# PyTorch Geometric 2.8 calls this as it is imported, and PyTorch 2.16 has dropped it.
torch.jit.script = lambda code: code


@pytest.fixture
def planted():
    """Makes three classes with noisy features, and links of which the share `agreeing` stay in a class."""

    def make(size=240, labels=5, gap=1.5, agreeing=0.9, degree=4, seed=0):
        rng = np.random.default_rng(seed)
        truth = np.arange(size) % 3
        x = rng.normal(size=(size, 12)) + gap * np.repeat(np.eye(3), 2, axis=1)[truth] @ np.eye(6, 12)
        heads = rng.integers(size, size=degree * size)
        shift = np.where(rng.random(len(heads)) < agreeing, 0, rng.integers(1, 3, len(heads)))
        edges = np.column_stack([heads, (heads + 3 * rng.integers(size, size=len(heads)) + shift) % size])
        y = np.where(np.arange(size) < 3 * labels, truth, -1)
        problem = Problem(
            Dataset(fit_encoder(x, EncoderOptions())[1], as_graph(edges, size), size), Evidence(y, 3)
        )

        def accuracy(model):
            return np.mean(model.transduction_[y < 0] == truth[y < 0])

        return SimpleNamespace(x=x, y=y, edges=edges, truth=truth, problem=problem, accuracy=accuracy)

    return make
