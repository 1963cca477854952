"""Auto for hundreds of classes or more, where a score for every row and class would not fit in memory.

Each row weighs a shortlist of the classes that some learner proposes for it. The rounds of co-training and
the mix on held-out labels are as in the full panel.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabel.evidence.evidence import Evidence
from fewlabel.evidence.folds import hidden_folds
from fewlabel.graph.ragged import padded_rows, strongest
from fewlabel.methods.auto.panel import reliance_of
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.shortlist_panel import LISTED, shortlist_panel
from fewlabel.methods.auto.stages import caution
from fewlabel.methods.linear import fit_weights
from fewlabel.model.heads import softmax
from fewlabel.runtime.progress import track
from fewlabel.views.views import Views

ROUNDS, MOST_SCORED = 3, 3000
# The prior weight on the logarithm of the number of unlisted classes.
UNLISTED_PRIOR = 0.3


@dataclass(frozen=True, eq=False)
class Shortlists:
    """Rows x places `classes`, out of `count` or -1 for none; and opinions x rows x places `scores`.

    The scores have one more place, which stands for all unlisted classes, and one more opinion: their number.
    """

    classes: np.ndarray
    scores: np.ndarray
    count: int

    @classmethod
    def of(cls, proposals: list[sparse.csr_array], width: int) -> "Shortlists":
        listed: sparse.csr_array = sum(proposals)
        classes, count = padded_rows(listed, listed.indices, width, -1), listed.shape[1]
        scores = np.zeros((len(proposals) + 1, len(classes), width + 1), np.float32)
        for own, proposal in zip(scores, proposals, strict=False):
            own[:, :-1] = padded_rows(listed, proposal[listed.nonzero()], width, -100)
        scores[-1, :, -1] = np.log(np.maximum(count - np.diff(listed.indptr), 1))
        return cls(classes, scores, count)

    def places(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return np.column_stack([self.classes[rows] == codes[:, None], np.ones(len(rows), bool)]).argmax(
            axis=1
        )

    def shares(self, weights: np.ndarray, class_shares: np.ndarray | None) -> np.ndarray:
        logits = np.tensordot(weights.astype(np.float32), self.scores, 1)
        if class_shares is not None:
            logits[:, :-1] += np.log(class_shares * self.count)[self.classes]
        logits[:, :-1][self.classes < 0] = -np.inf
        return softmax(logits)

    def listed(self, shares: np.ndarray) -> sparse.csr_array:
        filled = self.classes >= 0
        offsets = np.append(0, filled.sum(axis=1).cumsum())
        return sparse.csr_array(
            (shares[:, :-1][filled], self.classes[filled], offsets), (len(shares), self.count)
        )

    def probabilities(self, shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
        classes, shares = self.classes[rows], shares[rows]
        whole, (owners, places) = np.empty((len(rows), self.count), np.float32), np.nonzero(classes >= 0)
        whole[:] = (shares[:, -1] / np.maximum(self.count - (classes >= 0).sum(axis=1), 1))[:, None]
        whole[owners, classes[owners, places]] = shares[owners, places]
        return whole


def fit_shortlists(
    evidence: Evidence, views: Views, plan: Plan, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, Counter[str]]:
    """The probabilities of all rows, those of the labelled ones when hidden, and each source's weight."""
    rows, codes, shape = evidence.labelled, evidence.codes, (len(evidence.labels), evidence.classes)
    hidden_in, members = hidden_folds(codes, plan.lighter.folds, rng), shortlist_panel(views)
    shown = [(hidden_in != mask) | (mask == 0) for mask in range(hidden_in.max() + 1)]
    given = [
        sparse.csr_array((np.ones(own.sum(), np.float32), (rows[own], codes[own])), shape) for own in shown
    ]
    scored = rng.permutation(np.flatnonzero(evidence.scored))[:MOST_SCORED]
    parts = [scored[hidden_in[scored] == mask] for mask in range(len(given))]
    folds, prior = (
        hidden_in[np.concatenate(parts)],
        np.array([*(own.prior for own in members), UNLISTED_PRIOR]),
    )

    first = proposals = [[member.learn(own, own) for member in members] for own in given]
    for turn in track(range(min(plan.rounds, ROUNDS), -1, -1), "Co-training"):
        lists = [Shortlists.of(own, LISTED * len(members)) for own in proposals]
        scores = np.concatenate(
            [own.scores[:, rows[part]] for own, part in zip(lists, parts, strict=True)], axis=1
        )
        places = np.concatenate(
            [own.places(rows[part], codes[part]) for own, part in zip(lists, parts, strict=True)]
        )
        weights = [
            fit_weights(scores[:, folds != mask], places[folds != mask], prior, biased=False)
            for mask in range(len(lists))
        ]
        if turn:
            beliefs = (
                _clamped(own.listed(own.shares(w, evidence.class_shares)), g)
                for own, w, g in zip(lists, weights, given, strict=True)
            )
            proposals = [
                [m.learn(b, g) if m.co_trained else kept for m, kept in zip(members, own, strict=True)]
                for b, g, own in zip(beliefs, given, first, strict=True)
            ]

    shares = [
        own.shares(caution(evidence) * w, evidence.class_shares)
        for own, w in zip(lists, weights, strict=True)
    ]
    held_out = np.empty((len(rows), evidence.classes), np.float32)
    for mask, (own, own_shares) in enumerate(zip(lists, shares, strict=True)):
        held_out[hidden_in == mask] = own.probabilities(own_shares, rows[hidden_in == mask])
    reliance = reliance_of(members, dict(zip((own.name for own in members), weights[0], strict=False)))
    return lists[0].probabilities(shares[0], np.arange(shape[0])), held_out, reliance


def _clamped(beliefs: sparse.csr_array, given: sparse.csr_array) -> sparse.csr_array:
    free = sparse.diags_array((np.diff(given.indptr) == 0).astype(np.float32))
    return given + strongest(free @ beliefs, LISTED)
