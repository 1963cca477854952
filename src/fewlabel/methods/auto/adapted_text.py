"""The opinion of a text model whose upper half is fine-tuned on the labels.

The loss is supervised contrastive (Khosla et al.). It finds classes that are no topics, such as what kind
of answer a question wants, which the model's own last layer has all but dropped.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, normalize

from fewlabel.data.features import Block
from fewlabel.data.points import centred_units
from fewlabel.encoders.pretrained.bert import Bert, block_name, load_bert
from fewlabel.encoders.pretrained.text_model import model_cache
from fewlabel.graph.ragged import places_by_key
from fewlabel.graph.reduce import principal_axes
from fewlabel.methods.auto.co_learners import ClassMeans, sharpened
from fewlabel.methods.auto.learners import Ridge, bagged, standardised
from fewlabel.methods.auto.masks import Masks
from fewlabel.nn.training import Schedule, optimise
from fewlabel.runtime.devices import quick_precision
from fewlabel.runtime.progress import track

LEAST_A_CLASS, TOKENS, TEMPERATURE = 3, 128, 0.1
BATCH, FEWEST_STEPS, MOST_STEPS = 32, 20, 150


def adaptable_model(block: Block, masks: Masks, device: str) -> Bert | None:
    """None if the block embeds no texts, labels are too few, or the model is not a plain BERT."""
    if block.texts is None or masks.per_class < LEAST_A_CLASS:
        return None
    return load_bert(block.text_model.name, device, model_cache(), block.text_model.revision)


def adapted_text(bert: Bert, block: Block, masks: Masks, seed: int) -> Tensor:
    """One copy is tuned for each fold. It reads the start of a long text."""
    assert block.texts is not None
    whole = bert.tokenised([block.text_model.prompt + text[: 20 * TOKENS] for text in block.texts])
    ids = [[*own[:-1][: TOKENS - 1], own[-1]] for own in whole]
    rng, folds = np.random.default_rng(seed), range(1, masks.count)
    tuned = [_tuned(bert, ids, masks.labels(fold), rng) for fold in track(folds, "Adapting the text model")]
    embeddings = _embeddings(bert, tuned, ids)
    scores = bagged(
        torch.cat([_scores(own, masks.only(fold)) for fold, own in zip(folds, embeddings, strict=True)])
    )
    return scores * torch.tensor(block.texts != "")


def _halves(bert: Bert) -> tuple[range, range]:
    return range(bert.layers.depth // 2), range(bert.layers.depth // 2, bert.layers.depth)


def _tuned(bert: Bert, ids: list[list[int]], labels: np.ndarray, rng: np.random.Generator) -> Bert:
    (lower, upper), labelled, device = _halves(bert), np.flatnonzero(labels >= 0), bert.layers.device
    trained = {
        name: nn.Parameter(weight.clone())
        for name, weight in bert.layers.weights.items()
        if name.startswith(tuple(map(block_name, upper)))
    }
    tuned = replace(bert, layers=replace(bert.layers, weights=bert.layers.weights | trained))

    def loss() -> Tensor:
        rows = _batch(labelled, labels, rng)
        with quick_precision(device):
            states, real = bert.first_states([ids[row] for row in rows])
            states = tuned.through(dropout(bert.through(states, real, lower), 0.1), real, upper)
        return contrastive_loss(bert.pooled(states, real), torch.tensor(labels[rows], device=device))

    steps = min(FEWEST_STEPS + 3 * len(labelled) // BATCH, MOST_STEPS)
    optimise(nn.ParameterList(trained.values()), loss, Schedule(steps, 1e-4, weight_decay=0))
    return tuned


def _batch(labelled: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few rows each of some classes, so that every row has others of its own."""
    rows, turns = rng.permutation(labelled), rng.permutation(labels.max() + 1)
    rows = rows[places_by_key(labels[rows]) < max(4, BATCH // len(turns))]
    return rows[np.argsort(turns[labels[rows]], kind="stable")[:BATCH]]


def contrastive_loss(vectors: Tensor, codes: Tensor) -> Tensor:
    """The mean of -log p(j | i) over pairs of one class, where p is a softmax of cosines to the others."""
    units, own = normalize(vectors), torch.eye(len(codes), dtype=torch.bool, device=codes.device)
    chances = (units @ units.T / TEMPERATURE).masked_fill(own, -1e4).log_softmax(dim=1)
    same = (codes[:, None] == codes) & ~own
    return -(chances * same).sum() / same.sum().clamp_min(1)


@torch.no_grad()
def _embeddings(bert: Bert, tuned: list[Bert], ids: list[list[int]]) -> np.ndarray:
    """Copies x rows x width. The copies share one pass through the lower half."""
    (lower, upper), vectors = _halves(bert), torch.empty(len(tuned), len(ids), bert.width)
    with quick_precision(bert.layers.device):
        for rows in track(bert.batches(ids), "Embedding"):
            states, real = bert.first_states([ids[row] for row in rows])
            states = bert.through(states, real, lower)
            vectors[:, rows] = torch.stack(
                [own.pooled(own.through(states, real, upper), real) for own in tuned]
            ).cpu()
    return vectors.numpy()


def _scores(vectors: np.ndarray, mask: Masks) -> Tensor:
    """Ridge regression, and then the class means of all rows as it labels them."""
    points = centred_units(vectors - vectors.mean(axis=0))
    scores = first = standardised(Ridge(points)(mask))
    means = ClassMeans.of(points @ principal_axes(points, 128))
    for _ in range(2):
        scores = standardised(first + 2 * standardised(means(sharpened(scores, mask), mask)))
    return scores
