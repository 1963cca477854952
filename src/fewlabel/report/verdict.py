"""The findings in plain words."""

from typing import Any

import numpy as np

from fewlabel.report.findings import Findings
from fewlabel.review.evaluation import Evaluation
from fewlabel.review.intervals import Estimate

MOST_NAMED = 3
ADVICE = "Label more rows: an estimate takes 20 to 40 that were drawn at random."


def with_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    return f"{estimate.value:.0%} ({100 * estimate.low:.0f}-{100 * estimate.high:.0f})"


def accuracy_in_words(evaluation: Evaluation, classes: list[Any]) -> list[str]:
    """A headline, and what it rests on."""
    headline = "There are too few labels to tell how accurate this is."
    if not evaluation.scores:
        return [headline, f"No label could be checked. {ADVICE}"]
    accuracy = next(iter(evaluation.scores.values())).accuracy
    checked, span = counted(len(evaluation.rows), "label"), f"{accuracy.low:.0%} and {accuracy.high:.0%}"
    if evaluation.too_few:
        basis = f"Checked on {checked}, it could be anywhere between {span}. {ADVICE}"
    else:
        headline = f"About {accuracy.value:.0%} of the predicted labels are right."
        basis = (
            f"Checked on {checked} that the model was not shown, the true figure is probably between {span}."
        )
        if evaluation.among_labelled is not None:
            headline = (
                f"About {accuracy.value:.0%} of the rows are right, counting those rightly put in no "
                f"labelled class. Of those put in one, about {evaluation.among_labelled:.0%} are."
            )
    if found := _minority_in_words(evaluation, classes):
        return [found, f"One class holds most rows, so the accuracy says little. {headline} {basis}"]
    return [headline, basis]


def _minority_in_words(evaluation: Evaluation, classes: list[Any]) -> str:
    scores, sentences = next(iter(evaluation.scores.values())), []
    for code in [own for own in evaluation.minority if scores.recall[own]][:MOST_NAMED]:
        name, precision = f"{classes[code]!s:.40}", scores.precision[code]
        right = (
            f", and {with_interval(precision)} of those that it calls {name} are right" if precision else ""
        )
        sentences.append(f"It finds {with_interval(scores.recall[code])} of the rows of {name}{right}.")
    return " ".join(sentences)


def gain_in_words(evaluation: Evaluation) -> list[str]:
    if evaluation.too_few:
        return []
    (_, own), *_, (name, baseline) = evaluation.scores.items()
    # Where one class dominates, calling every row that class is accurate.
    ours, theirs = (scores.macro_f1 if evaluation.minority else scores.accuracy for scores in (own, baseline))
    subject = f"Its macro-F1 of {ours.value:.0%} is" if evaluation.minority else "That is"
    # The gain is that between the rounded figures, which the reader sees.
    gain = round(100 * ours.value) - round(100 * theirs.value)
    other = f"the baseline ({name}, {theirs.value:.0%})"
    if not gain:
        return [f"{subject} level with {other}."]
    clear = not ours.low <= theirs.value <= ours.high
    caveat = "" if clear else ", which could be chance"
    return [f"{subject} {counted(abs(gain), 'point')} {'above' if gain > 0 else 'below'} {other}{caveat}."]


def next_steps(findings: Findings) -> list[tuple[str, str]]:
    """Each with the section that it points to, if any."""
    steps = []
    if count := len(findings.suspect_labels):
        steps.append((f"Check {counted(count, 'given label')} that may be wrong.", "suspects"))
    if count := len(findings.batch.rows):
        steps.append((f"Label the {counted(count, 'suggested row')}, and run again.", "suggestions"))
    if count := len(findings.unfamiliar_rows):
        steps.append(
            (f"Look for a missing class in {counted(count, 'row')} unlike any labelled one.", "unfamiliar")
        )
    if count := int(np.count_nonzero(findings.source == "unsupported")):
        steps.append((f"Fill in or link {counted(count, 'row')} that no evidence reached.", ""))
    return steps


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
