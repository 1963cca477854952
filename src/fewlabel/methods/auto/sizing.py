"""The last word on the class sizes, from what is known of them and from the ranks of held-out labels."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from fewlabel.evidence.evidence import Evidence
from fewlabel.methods.auto.class_ranks import RARE, ClassRanks, held_out_counts, rarities
from fewlabel.methods.auto.masks import Masks
from fewlabel.methods.auto.shares import mean_shares, offsets_for
from fewlabel.methods.base import ClassSizes


def sized(
    logits: Tensor, untempered: Tensor, masks: Masks, evidence: Evidence
) -> tuple[Tensor, ClassSizes | None]:
    """A temperature evens the classes out, so their sizes are estimated from the `untempered` logits."""
    estimate = mean_shares(untempered[:1, :, masks.unlabelled])
    if evidence.class_shares is not None:
        return _with_known_shares(
            logits, masks, evidence.known_shares(estimate), np.isnan(evidence.class_shares)
        )
    rare = rarities(held_out_counts(masks), estimate) > RARE
    # A fold of an evaluation is not asked for the sizes.
    if len(evidence.hidden) and not rare.any():
        return logits, None
    ranks, unlabelled = ClassRanks.of(logits, masks), logits[:1, :, masks.unlabelled]
    shares = ranks.lowered(estimate)
    if (grown := rare & (shares < mean_shares(unlabelled))).any():
        logits = logits + offsets_for(unlabelled, shares, grown)
    return logits, None if len(evidence.hidden) else ranks.sizes(estimate, shares / shares.sum())


def _with_known_shares(
    logits: Tensor, masks: Masks, shares: np.ndarray, free: np.ndarray
) -> tuple[Tensor, ClassSizes]:
    sizes = ClassRanks.of(logits, masks).sizes(shares, shares)
    sizes = replace(sizes, low=np.where(free, sizes.low, shares), high=np.where(free, sizes.high, shares))
    return logits + offsets_for(logits, shares, ~free), sizes
