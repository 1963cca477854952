"""Every method on a simulated second device, which refuses what CUDA refuses.

It checks where tensors are. It cannot check CUDA's own kernels, memory or random numbers.
"""

from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.utils._python_dispatch import TorchDispatchMode

from fewlabel import Classifier
from fewlabel.graph import neighbours
from fewlabel.method_names import METHOD_NAMES
from fewlabel.methods import GAM, NGM, VAT, Auto, DeepLP, Supervised, as_method
from fewlabel.methods.auto import consistency, large, metric
from fewlabel.methods.deeplp import trainer
from fewlabel.methods.deeplp.options import WEIGHTS
from fewlabel.nn import batching
from fewlabel.nn.agreement import Agreement
from fewlabel.nn.penalties import PairWeights
from fewlabel.nn.training import Schedule
from fewlabel.runtime.checkpoints import checkpoints

# Every build of PyTorch knows this name, so nothing has to be registered for the whole process.
DEVICE = "meta"
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
FILLING = {"fill_", "masked_fill", "masked_fill_", "index_fill", "index_fill_"}


class OnDevice(torch.Tensor):
    """Claims to be on the device, and keeps its numbers in a CPU tensor."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    is_meta = False  # Or `load_state_dict` warns that there is nothing to copy into.

    def __new__(cls, held):
        strides = held.stride() if held.layout == torch.strided else None
        tensor = cls._make_wrapper_subclass(cls, held.shape, strides, dtype=held.dtype, device=DEVICE)
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        raise RuntimeError("A device tensor outlived the simulation.")

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("Can't convert a device tensor to NumPy. Use Tensor.cpu() first.")
        return self.held.numpy().copy()

    def tolist(self):
        return self.held.tolist()

    def __repr__(self):
        return f"OnDevice({self.held})"


class Simulator(TorchDispatchMode):
    """Runs the device's operations on the CPU, backward ones included, and counts them by name."""

    def __init__(self):
        super().__init__()
        self.ran = Counter()

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # Skipping the compiler would import it, which takes seconds.

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, op.overloadpacket.__name__
        target = kwargs.get("device")
        arrives = target is not None and target.type == DEVICE
        if not types and not arrives:
            return op(*args, **kwargs)
        if types and name not in ("copy_", "_to_copy"):
            refuse_mixing(op, name, args, kwargs)
        if kwargs.get("generator") is not None:
            raise RuntimeError(f"{op} got a CPU generator for the device.")
        plain = {key: each_tensor(held, value) for key, value in kwargs.items()}
        result = op(*each_tensor(held, args), **(plain | {"device": "cpu"} if arrives else plain))
        self.ran[name] += 1
        if name == "copy_":
            return args[0]
        return each_tensor(OnDevice, result) if arrives or target is None else result


def refuse_mixing(op, name, args, kwargs):
    # CPU indices may pick from a device tensor, but not the other way round.
    operands, tensors = [args[0], *args[2:]] if name in INDEXING else args, []
    each_tensor(tensors.append, [*operands, *kwargs.values()])
    strays = [tensor for tensor in tensors if not isinstance(tensor, OnDevice)]
    # A 0-dim CPU tensor passes as a number, where one is read. It cannot be stacked or written to.
    if torch.Tag.pointwise in op.tags or name in INDEXING | FILLING:
        written = args[0] if name.endswith("_") else kwargs.get("out")
        strays = [tensor for tensor in strays if tensor.ndim or tensor is written]
    if strays:
        raise RuntimeError(f"Expected all tensors to be on the same device in {op}.")


def held(tensor):
    if tensor.is_meta:
        raise NotImplementedError("The simulation lost the data of a list, as in `new_tensor` or `x[[0]]`.")
    return tensor.held if isinstance(tensor, OnDevice) else tensor


def each_tensor(change, value):
    if isinstance(value, list | tuple):
        return type(value)(each_tensor(change, item) for item in value)
    return change(value) if isinstance(value, torch.Tensor) else value


@contextmanager
def second_device():
    def through_cpu(make):
        # Given this device's name, these two would drop the data before any mode saw it.
        def made(*args, device=None, requires_grad=False, **options):
            tensor = make(*args, **options).to(device)
            return tensor.requires_grad_() if requires_grad else tensor

        return made

    with pytest.MonkeyPatch.context() as patch, torch.random.fork_rng([]), Simulator() as simulator:
        for name in ("tensor", "as_tensor"):
            patch.setattr(torch, name, through_cpu(getattr(torch, name)))
        yield simulator.ran


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there, here: there + here,
        lambda there, here: there @ here,
        lambda there, here: torch.stack([there.sum(), here.sum()]),
        lambda there, here: here.sum().add_(there.sum()),
        lambda there, here: here[there.long()],
        lambda there, here: there.index_select(0, here.long()),
        lambda there, here: there.index_put_((here.long(),), here),
        lambda there, here: there.numpy(),
        lambda there, here: np.asarray(there),
    ],
)
def test_the_simulation_refuses_what_cuda_refuses(mistake):
    with second_device(), pytest.raises((RuntimeError, TypeError), match=r"same device|Tensor\.cpu"):
        mistake(torch.ones(3, device=DEVICE), torch.ones(3))


def test_the_simulation_allows_what_cuda_allows_and_leaves_nothing_behind():
    with second_device():
        there = torch.tensor([1.0, 2.0, 3.0], device=DEVICE, requires_grad=True)
        (there[torch.tensor([0, 2])] * torch.tensor(2.0)).sum().backward()
        assert there.grad.device.type == DEVICE
        assert there.grad.cpu().numpy().tolist() == [2, 0, 2]
    assert type(torch.tensor([1.0], device=DEVICE)) is torch.Tensor


SHORT = Schedule(steps=3)
BATCHED = Schedule(steps=3, batch_size=16)


def quick(method, schedule=SHORT):
    method = as_method(method)
    if isinstance(method, GAM):
        agreement = replace(method.agreement, schedule=schedule)
        return replace(method, rounds=2, schedule=schedule, agreement=agreement)
    if isinstance(method, DeepLP):
        return replace(method, steps=2, depth=3, pulls=(0.1,), folds=2)
    return replace(method, schedule=schedule) if isinstance(method, Supervised) else method


@pytest.fixture
def data(planted):
    return planted(size=90, labels=10)


def assert_same_on_device(method, data, linked, x=..., uses=("mm", "_embedding_bag"), **hints):
    """Fit, and predict copies of ten rows. The device draws the CPU's random numbers, so results match."""
    x, size = data.x if x is ... else x, len(data.y)
    new_links = np.column_stack([size + np.arange(10), np.arange(10)]) if linked else None

    def run(device):
        model = Classifier(method, device=device, random_state=0)
        model.fit(x, data.y, data.edges if linked else None, **hints)
        new = model.label(None if x is None else x[:10], new_links, rows=10)
        return np.vstack([model.label_distributions_, new.probabilities])

    expected = run("cpu")
    with second_device() as ran:
        found = run(DEVICE)
    np.testing.assert_allclose(found, expected, atol=1e-3)
    # Sparse products run as embedding bags, which have another name where no gradient is needed.
    ran["_embedding_bag"] += ran["_embedding_bag_forward_only"]
    assert all(ran[name] for name in uses), ran


@pytest.mark.parametrize("linked", [False, True], ids=["features", "links"])
@pytest.mark.parametrize("name", METHOD_NAMES)
def test_every_method(data, name, linked):
    rowwise = name == "gam-star" or not linked
    uses = ["mm"] if rowwise and isinstance(as_method(name), Supervised | GAM) else ["mm", "_embedding_bag"]
    only_propagates = linked and name in ("propagation", "spreading", "poisson")
    assert_same_on_device(quick(name), data, linked, uses=uses[1:] if only_propagates else uses)


@pytest.mark.parametrize("name", ["auto", "poisson", "deeplp", "vat", "gam"])
def test_sparse_features(data, name):
    x = sparse.csr_array(np.maximum(data.x, 0))
    assert_same_on_device(quick(name), data, False, x, uses=["_embedding_bag"])


@pytest.mark.parametrize("name", ["auto", "propagation", "deeplp", "gam"])
def test_links_alone(data, name):
    assert_same_on_device(quick(name), data, True, None, uses=["_embedding_bag"])


@pytest.mark.parametrize(
    "method",
    [
        VAT("gat"),
        NGM(weights=PairWeights(ll=1), hidden=True),
        GAM("gat", Agreement("gcn", uses_weight=True)),
        GAM.paper(),
    ],
    ids=["gat", "hidden", "weighted-agreement", "paper"],
)
def test_network_options(data, method):
    assert_same_on_device(quick(method), data, True)


class SumOfNeighbours(torch.nn.Linear):
    def forward(self, x, edge_index):
        return super().forward(x.index_add(0, edge_index[1], x[edge_index[0]]))


def test_a_users_own_module(data):
    assert_same_on_device(quick(VAT(SumOfNeighbours)), data, True, sparse.csr_array(data.x), uses=["addmm"])


def test_images(data, monkeypatch):
    # Some processors would run the CPU's side in bfloat16.
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    images = np.tile(data.x, 4).reshape(-1, 3, 4, 4).astype(np.float32)
    assert_same_on_device(quick("vat", BATCHED), data, False, images, uses=["convolution"])


@pytest.mark.parametrize(
    "method",
    [*(DeepLP(weights) for weights in WEIGHTS), DeepLP("features", "full")],
    ids=[*WEIGHTS, "full"],
)
def test_deeplp_weights(data, method):
    assert_same_on_device(quick(method), data, True, uses=["_embedding_bag", "sparse_sampled_addmm"])


def test_deeplp_with_screened_columns(planted):
    # Wide gaps make the telling columns predict each other, which is what screening looks for.
    assert_same_on_device(quick(DeepLP(sample=50)), planted(gap=4), False)


def test_deeplp_around_the_labels(planted, monkeypatch):
    monkeypatch.setattr(trainer, "MOST_ROWS", 100)
    assert_same_on_device(quick("deeplp"), planted(), True)


def test_auto_at_its_best_effort(data, monkeypatch):
    # The network's targets first move in step 35.
    monkeypatch.setattr(consistency, "Schedule", lambda steps, rate: Schedule(35, rate))
    assert_same_on_device(Auto("best"), data, True, uses=["mm", "_embedding_bag", "lerp"])


def test_autos_learned_metric(data, monkeypatch):
    monkeypatch.setattr(metric, "best_stage", lambda trainer: 1)
    monkeypatch.setattr(metric, "LEARNER", quick(metric.LEARNER))
    assert_same_on_device(Auto(), data, False, uses=["mm", "sparse_sampled_addmm"])


@pytest.mark.parametrize("name", ["auto", "deeplp", "supervised", "gam"])
def test_validation_labels(data, name):
    validation = np.where(np.arange(len(data.y)) >= 60, data.truth, -1)
    assert_same_on_device(quick(name), data, True, validation=validation)


def test_training_resumes_from_a_checkpoint(data, tmp_path):
    model = Classifier(quick("gam"), device=DEVICE, random_state=0)
    with second_device() as ran, checkpoints(tmp_path, seconds=0):
        first = model.fit(data.x, data.y, data.edges).label_distributions_
        assert ran.pop("_fused_adam_")
        resumed = model.fit(data.x, data.y, data.edges).label_distributions_
    assert not ran["_fused_adam_"]
    np.testing.assert_allclose(resumed, first, atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_approximate_index(planted, monkeypatch, form):
    monkeypatch.setattr(neighbours, "EXACT_PAIRS", 0)
    monkeypatch.setattr(neighbours, "FEW_ROWS", 0)
    data = planted()
    assert_same_on_device("spreading", data, False, form(data.x), uses=["mm", "nonzero"])


@pytest.mark.parametrize("method", ["vatent", "ngm", "gam", "gam-star", pytest.param(VAT("gat"), id="gat")])
def test_sampled_neighbourhoods(data, monkeypatch, method):
    monkeypatch.setattr(batching, "FULL_BATCH_ROWS", 0)
    assert_same_on_device(quick(method, BATCHED), data, True, uses=["mm", "randint"])


@pytest.mark.parametrize("linked", [False, True], ids=["features", "links"])
def test_autos_large_plan(data, monkeypatch, linked):
    for name in ("FEWEST_ROWS", "MOST_ROWS", "FEWEST_LINKED_ROWS", "MOST_LINKED_ROWS"):
        monkeypatch.setattr(large, name, 60)
    assert large.is_large(data.problem)
    assert_same_on_device(Auto("fast"), data, linked)
