"""From each row's probabilities, and its chance of fitting no class, to what users are told of it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Labelled:
    """Rows' likeliest classes and their probabilities. `confidence` counts the chance that no class fits.

    `source` is "given", "predicted", "unfamiliar" or "unsupported". `notes` tell of cells and columns that
    are unlike the fitted ones.
    """

    labels: np.ndarray
    probabilities: np.ndarray
    source: np.ndarray
    confidence: np.ndarray
    notes: tuple[str, ...] = ()


def has_label(source: np.ndarray) -> np.ndarray:
    """Rows of any other source are left blank."""
    return np.isin(source, ["given", "predicted"])


def decided(
    classes: np.ndarray,
    probabilities: np.ndarray,
    novelty: np.ndarray,
    supported: np.ndarray,
    other: int | None,
) -> Labelled:
    """The class `other` takes in the `novelty`. If it has no labels, it comes last and has no column yet."""
    novelty = novelty * supported
    if other is not None:
        probabilities = np.pad(probabilities, ((0, 0), (0, len(classes) - probabilities.shape[1])))
        probabilities *= 1 - novelty[:, None].astype(probabilities.dtype)
        probabilities[:, other] += novelty
        novelty = np.zeros_like(novelty)
    codes = probabilities.argmax(axis=1)
    confidence = probabilities[np.arange(len(codes)), codes] * (1 - novelty)
    source = np.select([~supported, novelty > 0.5], ["unsupported", "unfamiliar"], "predicted")
    return Labelled(classes[codes], probabilities, source, confidence)
