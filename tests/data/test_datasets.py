import hashlib
import io
import os
import pickle
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import savemat

from fewlabel.data.datasets import citations, images, load_cifar10, load_citations, load_svhn
from fewlabel.data.datasets.download import CHECKSUMS
from fewlabel.data.datasets.preprocess import contrast_normalise, to_unit_range, zca_whiten
from fewlabel.errors import InputError

DATA = Path(os.environ.get("FEWLABEL_DATA", ""))
needs_data = pytest.mark.skipif("FEWLABEL_DATA" not in os.environ, reason="needs the public data sets")
PICTURES = np.random.default_rng(0).integers(256, size=(12, 3, 32, 32), dtype=np.uint8)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that stands in for every publisher."""
    folder = tmp_path / "served"
    folder.mkdir()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        for module, name in (citations, "PUBLISHER"), (images, "CIFAR_PUBLISHER"), (images, "SVHN_PUBLISHER"):
            monkeypatch.setattr(module, name, f"http://127.0.0.1:{server.server_port}/")
        yield folder
        server.shutdown()


def trust(folder, monkeypatch):
    for path in folder.iterdir():
        monkeypatch.setitem(CHECKSUMS, path.name, hashlib.sha256(path.read_bytes()).hexdigest())


@needs_data
@pytest.mark.parametrize("name", ["cora", "citeseer"])
def test_citation_graphs_download_once_and_equal_an_independent_copy(served, name):
    for path in (DATA / "raw" / "planetoid").glob(f"ind.{name}.*"):
        shutil.copyfile(path, served / path.name)
    load_citations(name)
    shutil.rmtree(served)
    data, copy = load_citations(name), np.load(DATA / "graph" / f"{name}.npz")
    x = sparse.csr_array((copy["x_data"], copy["x_indices"], copy["x_indptr"]), copy["x_shape"])
    assert (data.x != x).nnz == 0
    assert_array_equal(data.y, copy["y"])
    assert_array_equal(data.edges, np.unique(np.sort(copy["edges"]), axis=0))
    for rows, key in (data.train, "train"), (data.validation, "val"), (data.test, "test"):
        assert_array_equal(rows, np.sort(np.arange(len(data.y))[copy[key]]))


def test_a_changed_or_missing_download_is_refused_and_not_kept(served, tmp_path):
    with pytest.raises(InputError, match="Cannot download"):
        load_citations("pubmed")
    (served / "ind.pubmed.allx").write_text("changed")
    with pytest.raises(InputError, match=r"wrong checksum.*pass it as `folder`"):
        load_citations("pubmed")
    assert not list((tmp_path / "cache" / "datasets").iterdir())


def test_a_pickle_cannot_call_anything(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "ind.cora.allx").write_bytes(pickle.dumps(MakesFolder()))
    with pytest.raises(InputError, match="not an array type"):
        load_citations("cora", tmp_path)
    assert not (tmp_path / "made").exists()


def test_cifar10(served, monkeypatch):
    records = np.column_stack([np.arange(12, dtype=np.uint8) % 10, PICTURES.reshape(12, -1)]).reshape(6, -1)
    with tarfile.open(served / "cifar-10-binary.tar.gz", "w:gz") as archive:
        for name, batch in reversed(list(zip(images.CIFAR_BATCHES, records, strict=True))):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = batch.nbytes
            archive.addfile(member, io.BytesIO(batch.tobytes()))
    trust(served, monkeypatch)
    data = load_cifar10(preprocess=False)
    assert_array_equal(data.x, PICTURES)
    assert (data.y.tolist(), data.test.tolist()) == ([*range(10), 0, 1], [10, 11])
    # Whitening 3,072 pixels takes seconds, and has its own test.
    monkeypatch.setattr(images, "zca_whiten", lambda x, fitted_on: x - fitted_on.mean(axis=0))
    normalised = contrast_normalise(PICTURES)
    assert_allclose(load_cifar10(served).x, normalised - normalised[:10].mean(axis=0))


def test_svhn(served, monkeypatch):
    for part, rows in ("train", slice(10)), ("test", slice(10, 12)):
        y = (np.arange(12) % 10 + 1)[rows, None]
        savemat(served / f"{part}_32x32.mat", {"X": PICTURES[rows].transpose(2, 3, 1, 0), "y": y})
    trust(served, monkeypatch)
    data = load_svhn()
    assert_allclose(data.x, PICTURES / 127.5 - 1, atol=1e-6)
    assert (data.y.tolist(), data.test.tolist()) == ([*range(1, 10), 0, 1, 2], [10, 11])


def test_preprocessing():
    assert to_unit_range(np.array([0, 255], np.uint8)).tolist() == [-1, 1]
    assert contrast_normalise(np.array([[[[10, 30]]], [[[7, 7]]]])).ravel().tolist() == [-1, 1, 0, 0]
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(500, 4)) @ rng.normal(size=(4, 4)) + 5).reshape(500, 1, 2, 2)
    white = zca_whiten(x, x, damping=0).reshape(500, 4)
    assert_allclose(white.T @ white / 500, np.eye(4), atol=1e-3)
    # Of all whitenings, only ZCA is symmetric.
    cross = white.T @ x.reshape(500, 4) / 500
    assert_allclose(cross, cross.T, atol=1e-3)
