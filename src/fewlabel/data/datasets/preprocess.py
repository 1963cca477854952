"""Preprocessing of images, as rows x channels x height x width arrays. Results are float32."""

import numpy as np

CHUNK_ROWS = 4096


def to_unit_range(images: np.ndarray) -> np.ndarray:
    """Pixel values from [0, 255] to [-1, 1]."""
    return np.ascontiguousarray(images, dtype=np.float32) / np.float32(127.5) - np.float32(1)


def contrast_normalise(images: np.ndarray) -> np.ndarray:
    """Global contrast normalisation: each image gets mean 0 and standard deviation 1. A flat one is all 0."""
    flat = images.reshape(len(images), -1).astype(np.float32)
    flat -= flat.mean(axis=1, keepdims=True)
    flat /= np.maximum(flat.std(axis=1, keepdims=True), 1e-4)
    return flat.reshape(images.shape)


def zca_whiten(images: np.ndarray, fitted_on: np.ndarray, damping: float = 0.1) -> np.ndarray:
    """(x - mean) U (S + damping)^(-1/2) U', where U S U' is the covariance of the images `fitted_on`.

    The damping suits images of unit contrast, and keeps noise and JPEG artefacts from being amplified.
    """
    fitted = fitted_on.reshape(len(fitted_on), -1)
    mean = fitted.mean(axis=0, dtype=np.float64).astype(np.float32)
    covariance = np.zeros((len(mean), len(mean)))
    for start in range(0, len(fitted), CHUNK_ROWS):
        centred = fitted[start : start + CHUNK_ROWS] - mean
        covariance += centred.T @ centred
    variances, axes = np.linalg.eigh(covariance / len(fitted))
    whitening = ((axes / np.sqrt(np.maximum(variances, 0) + damping)) @ axes.T).astype(np.float32)
    centred = (images.reshape(len(images), -1) - mean).astype(np.float32, copy=False)
    return (centred @ whitening).reshape(images.shape)
