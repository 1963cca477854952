import numpy as np
import polars as pl
import pytest

from fewlabel import Classifier, InputError
from fewlabel.data.columns.leaks import ONLY_LABELLED, REPEATS_LABELS, Given, find_leaks
from fewlabel.data.files.sheets import added_columns

ROWS, RNG = np.arange(2000), np.random.default_rng(0)
TRUTH = RNG.choice(["keep", "drop"], 2000)
LABELLED, NOISE = ROWS % 50 == 0, RNG.normal(size=2000)
GUESS = np.where(LABELLED | (RNG.random(2000) < 0.7), TRUTH, RNG.permutation(TRUTH))


def reason(cells, labels=TRUTH, labelled=LABELLED):
    frame = pl.DataFrame({"noise": NOISE, "tested": pl.Series(cells.tolist())})
    found = find_leaks(frame, Given(ROWS[labelled], labels[labelled]))
    assert 0 not in found
    return found.get(1)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (np.where(LABELLED & (TRUTH == "drop"), "duplicate", None), ONLY_LABELLED),
        (np.where(LABELLED | (ROWS % 700 == 1), ROWS % 7, None), ONLY_LABELLED),
        (np.where(LABELLED, "checked", "open"), ONLY_LABELLED),
        (GUESS, REPEATS_LABELS),
        (np.char.upper(GUESS), REPEATS_LABELS),
        (np.where(LABELLED, TRUTH == "keep", RNG.random(2000).round(3)), REPEATS_LABELS),
    ],
)
def test_a_column_that_came_with_the_labels_is_found(cells, expected):
    assert reason(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        np.where(TRUTH == "keep", "green", "red"),
        np.where(RNG.random(2000) < 0.8, TRUTH, RNG.permutation(TRUTH)),
        np.where((LABELLED & (TRUTH == "drop")) | (ROWS % 41 == 1), "refund", None),
        np.where(LABELLED, 100, 0) + RNG.normal(size=2000),
        np.where(LABELLED, "monday", RNG.choice(["monday", "tuesday", "friday"], 2000)),
    ],
)
def test_a_real_column_stays_however_unusual_the_labelled_rows_are_in_it(cells):
    assert reason(cells) is None


def test_a_flag_may_equal_a_few_labels_of_zero_and_one_but_not_many():
    flags = (TRUTH == "keep").astype(int)
    assert reason(flags, flags, ROWS < 10) is None
    assert reason(flags, flags, ROWS < 60) == REPEATS_LABELS


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_fit_and_the_estimate_go_without_it_unless_its_type_is_given(as_frame):
    keep = TRUTH[:600] == "keep"
    y = np.where(ROWS[:600] % 6 == 0, TRUTH[:600], None)
    x = np.column_stack(
        [
            keep + np.random.default_rng(1).normal(size=600),
            np.where(ROWS[:600] % 6 == 0, 5 * keep + 1, np.nan),
        ]
    )
    x = pl.DataFrame(x, schema=["x0", "x1"]) if as_frame else x
    with pytest.warns(UserWarning, match="Left out 'x1'"):
        model = Classifier(effort="fast", random_state=0).fit(x, y)
    # The real column allows 69%, and an estimate from 100 labels has a standard error of 5.
    assert model.insights.evaluation.scores["auto"].accuracy.value == pytest.approx(0.69, abs=0.15)
    assert np.mean(model.predict(x) == TRUTH[:600]) > 0.62
    assert "x1" in Classifier(effort="fast", column_types={"x1": "number"}).fit(x, y).column_weights_


@pytest.mark.parametrize(
    ("names", "earlier"),
    [
        (["predicted_label", "confidence"], 2),
        (["predicted_label_2", "label_source_2"], 2),
        (["label_source", "runner_up", "looks_like", "probability_of_a"], 4),
        (["confidence"], 0),
        (["confidence", "probability_of_rain", "predicted_label_2"], 0),
    ],
)
def test_an_earlier_output_is_known_by_what_is_left_of_it(names, earlier):
    assert len(added_columns(["text", *names])) == earlier


@pytest.mark.parametrize("spell", [int, str, float])
def test_ages_are_no_classes(spell):
    ages = np.random.default_rng(0).normal(45, 12, 400).clip(18, 90).astype(int)
    with pytest.raises(InputError, match="looks continuous"):
        Classifier().fit(NOISE[:500, None], [*map(spell, ages), *[None] * 100])


@pytest.mark.parametrize("names", [np.arange(40), np.arange(1, 41), 100 + 7 * np.arange(40)])
def test_numbered_classes_are_no_measurements(names):
    y = np.random.default_rng(0).choice(names, 300)
    assert len(Classifier("spreading").fit(NOISE[:300, None], y).classes_) == len(set(y))
