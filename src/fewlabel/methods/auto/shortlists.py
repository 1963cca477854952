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
from fewlabel.methods.auto.mixing import reliance_of
from fewlabel.methods.auto.panel import Member
from fewlabel.methods.auto.plan import Plan
from fewlabel.methods.auto.shares import belief_in_sizes
from fewlabel.methods.auto.shortlist_panel import LISTED, shortlist_panel
from fewlabel.methods.auto.stages import caution
from fewlabel.methods.base import Problem
from fewlabel.methods.stacking import fit_weights
from fewlabel.model.heads import softmax
from fewlabel.runtime.progress import track
from fewlabel.views.views import Views

ROUNDS, SIZE_STEPS, MOST_SCORED = 3, 4, 3000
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
    def of(cls, proposals: list[sparse.csr_array]) -> Shortlists:
        width = LISTED * len(proposals)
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


class _Mask:
    """One run of the panel, on the labels that are `shown`."""

    def __init__(self, members: list[Member], evidence: Evidence, shown: np.ndarray) -> None:
        cells, shape = (
            (evidence.labelled[shown], evidence.codes[shown]),
            (len(evidence.labels), evidence.classes),
        )
        self.members, self.evidence = members, evidence
        self.given = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape)
        self.proposals = [member.learn(self.given, self.given) for member in members]
        self.lists = Shortlists.of(self.proposals)

    def co_train(self, weights: np.ndarray) -> None:
        free = sparse.diags_array((np.diff(self.given.indptr) == 0).astype(np.float32))
        listed = self.lists.listed(self._shares(weights))
        beliefs = self.given + strongest(free @ listed, LISTED)
        for place, member in enumerate(self.members):
            if member.co_trained:
                self.proposals[place] = member.learn(beliefs, self.given)
        self.lists = Shortlists.of(self.proposals)

    def probabilities(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.lists.probabilities(self._shares(weights), rows)

    def _shares(self, weights: np.ndarray) -> np.ndarray:
        """Unless class sizes are known, they come from expectation maximisation, as in `log_shares`."""
        classes, shares = self.evidence.classes, self.lists.shares(weights, None)
        for _ in range(SIZE_STEPS):
            sizes = (self.lists.listed(shares).sum(axis=0) + 1) ** belief_in_sizes(self.given.nnz / classes)
            shares = self.lists.shares(weights, self.evidence.known_shares(sizes / sizes.sum()))
        return shares


def fit_shortlists(
    problem: Problem, views: Views, plan: Plan, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, Counter[str]]:
    """The probabilities of all rows, those of the labelled ones when hidden, and each source's weight."""
    evidence = problem.evidence
    rows, codes, members = evidence.labelled, evidence.codes, shortlist_panel(views)
    hidden_in = hidden_folds(codes, plan.lighter.folds, rng)
    masks = [
        _Mask(members, evidence, (hidden_in != fold) | (fold == 0)) for fold in range(hidden_in.max() + 1)
    ]
    scored = rng.permutation(np.flatnonzero(problem.scored))[:MOST_SCORED]
    parts = [(mask, scored[hidden_in[scored] == fold]) for fold, mask in enumerate(masks)]
    folds = hidden_in[np.concatenate([part for _, part in parts])]
    prior = np.array([*(member.prior for member in members), UNLISTED_PRIOR])

    def weighed() -> list[np.ndarray]:
        """Each mask's weights, fitted without the labels that it hides."""
        scores = np.concatenate([mask.lists.scores[:, rows[part]] for mask, part in parts], axis=1)
        places = np.concatenate([mask.lists.places(rows[part], codes[part]) for mask, part in parts])
        seen = (folds != fold for fold in range(len(masks)))
        return [fit_weights(scores[:, own], places[own], prior, biased=False) for own in seen]

    for _ in track(range(min(plan.rounds, ROUNDS)), "Co-training"):
        for mask, own in zip(masks, weighed(), strict=True):
            mask.co_train(own)

    weights = [caution(problem) * own for own in weighed()]
    held_out = np.empty((len(rows), evidence.classes), np.float32)
    for fold, mask in enumerate(masks):
        held_out[hidden_in == fold] = mask.probabilities(weights[fold], rows[hidden_in == fold])
    reliance = reliance_of((member.source for member in members), weights[0])
    return masks[0].probabilities(weights[0], np.arange(len(evidence.labels))), held_out, reliance
