"""CIFAR-10 (Krizhevsky 2009) and SVHN (Netzer et al. 2011), in formats that hold no code."""

import tarfile
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import scipy

from fewlabel.data.datasets.download import Folder, fetch
from fewlabel.data.datasets.preprocess import contrast_normalise, to_unit_range, zca_whiten

CIFAR_PUBLISHER = "https://www.cs.toronto.edu/~kriz/"
SVHN_PUBLISHER = "http://ufldl.stanford.edu/housenumbers/"
CIFAR_BATCHES = (*(f"data_batch_{number}.bin" for number in range(1, 6)), "test_batch.bin")


@dataclass(frozen=True, eq=False)
class Images:
    """`x` is rows x channels x height x width, uint8 unless preprocessed. The splits are row positions."""

    x: np.ndarray
    y: np.ndarray
    train: np.ndarray
    test: np.ndarray


def load_cifar10(folder: Folder = None, preprocess: bool = True) -> Images:
    """Preprocessing is contrast normalisation, then ZCA whitening fitted on the training images."""
    batches = {}
    with tarfile.open(fetch("cifar-10-binary.tar.gz", CIFAR_PUBLISHER, folder)) as archive:
        for member in archive:
            name = PurePosixPath(member.name).name
            if name in CIFAR_BATCHES and member.isfile() and (file := archive.extractfile(member)):
                # A record is one byte of label, then the red, green and blue planes.
                batches[name] = np.frombuffer(file.read(), np.uint8).reshape(-1, 1 + 3 * 32 * 32)
    records = np.concatenate([batches[name] for name in CIFAR_BATCHES])
    x, training = records[:, 1:].reshape(-1, 3, 32, 32), len(records) - len(batches[CIFAR_BATCHES[-1]])
    if preprocess:
        x = contrast_normalise(x)
        x = zca_whiten(x, fitted_on=x[:training])
    return _split(x, records[:, 0], training)


def load_svhn(folder: Folder = None, preprocess: bool = True) -> Images:
    """Preprocessing maps pixels to [-1, 1]. The "extra" images are left out."""
    train, test = (
        scipy.io.loadmat(fetch(f"{part}_32x32.mat", SVHN_PUBLISHER, folder)) for part in ("train", "test")
    )
    x = np.concatenate([part["X"].transpose(3, 2, 0, 1) for part in (train, test)])
    y = np.concatenate([part["y"].ravel() for part in (train, test)]) % 10  # The publisher calls zero 10.
    return _split(to_unit_range(x) if preprocess else x, y, len(train["y"]))


def _split(x: np.ndarray, y: np.ndarray, training: int) -> Images:
    return Images(x, y.astype(np.int64), np.arange(training), np.arange(training, len(x)))
