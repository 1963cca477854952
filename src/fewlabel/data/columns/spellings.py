"""Which spellings are one value. Letter case is mostly a slip (Spam), but in a code it has meaning (Aa)."""

import re
from collections import defaultdict
from collections.abc import Mapping

# Short as they are, these are words; and so are these initials, where both of a pair occur.
_WORDS = {"yes", "no", "true", "false", "ok", "ja", "si", "sí", "on", "up", "na"}
_INITIALS = ({"y", "n"}, {"j", "n"}, {"t", "f"}, {"m", "f"}, {"m", "w"})
_GENOTYPE = re.compile(r"(?:([a-z])\1+[ /]?)+")


def case_folds(counts: Mapping[str, int]) -> dict[str, str]:
    """For each spelling, which occurs `counts` times: itself if its case matters, or else its lower case."""
    groups = defaultdict(list)
    for spelling in sorted(counts, key=counts.__getitem__, reverse=True):
        groups[spelling.casefold()].append(spelling)
    several = {folded: own for folded, own in groups.items() if len(own) > 1}
    codes = {folded: own for folded, own in several.items() if _is_code(folded, own)}
    everyday = _WORDS.union(*(pair for pair in _INITIALS if pair <= groups.keys()))
    cased = {folded for folded, own in codes.items() if folded not in everyday and not _is_slip(own, counts)}
    # Where A and a differ, so do F and f.
    cased |= {folded for folded, own in codes.items() if cased and not _is_slip(own, counts)}
    # Sloppy typing shows all over a column. One word in two forms, both common, is two: Polish and polish.
    for folded, (usual, other, *_) in several.items() if len(several) == 1 else ():
        if folded not in everyday and 2 * counts[other] >= max(counts[usual], 10):
            cased.add(folded)
    return {own: own if folded in cased else folded for folded, group in groups.items() for own in group}


def _is_code(folded: str, spellings: list[str]) -> bool:
    letters = re.sub(r"[\W\d_]", "", folded)
    mixed = any(own not in (own.lower(), own.upper(), own.capitalize()) for own in spellings)
    key = mixed and " " not in folded and bool(re.search(r"\d", folded))
    return len(letters) <= 2 or key or bool(_GENOTYPE.fullmatch(folded))


def _is_slip(spellings: list[str], counts: Mapping[str, int]) -> bool:
    usual, odd = counts[spellings[0]], counts[spellings[1]]
    genotype = len(spellings[0]) > 1 and bool(_GENOTYPE.fullmatch(spellings[0].casefold()))
    return not genotype and ((odd == 1 and usual >= 4) or 50 * odd <= usual)
