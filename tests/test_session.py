import numpy as np
import polars as pl
import pytest
from scipy import sparse

from fewlabel import Classifier, InputError, Session
from fewlabel.methods.auto import large


def given(data):
    return {row: data.y[row] for row in np.flatnonzero(data.y >= 0)}


def answer(session, truth, count):
    for _ in range(count):
        (row,) = session.suggest()
        assert row not in session.labels
        session.add({row: truth[row]})


def test_it_goes_from_no_labels_to_a_model(planted):
    data = planted(size=600, gap=3)
    session = Session(data.x, random_state=0)
    assert session.predictions.tolist() == [None] * 600 and session.probabilities.shape == (600, 0)
    session.add({0: "a"})
    assert set(session.predictions) == {"a"}
    with pytest.raises(InputError, match="Only one class"):
        _ = session.model
    names = np.array(["a", "b", "c"])[data.truth]
    answer(session, names, 15)
    assert np.mean(session.predictions == names) > 0.95
    assert np.allclose(session.probabilities.sum(axis=1), 1, atol=1e-5)
    assert isinstance(session.model, Classifier) and session.model is session.model
    assert np.mean(session.model.transduction_ == session.predictions) > 0.97
    assert session.model.score(data.x, names) > 0.95


def test_its_model_is_the_fit_on_the_same_labels(planted):
    data = planted()
    session = Session(data.x, data.edges, random_state=0)
    session.add(given(data))
    fitted = Classifier(random_state=0).fit(data.x, data.y, data.edges)
    assert np.array_equal(session.model.label_distributions_, fitted.label_distributions_)


def test_a_new_class_a_correction_and_a_removal_each_move_a_whole_cluster():
    cluster = np.arange(400) % 4
    session = Session(
        np.random.default_rng(0).normal(size=(400, 4)) + 12 * np.eye(4)[cluster], random_state=0
    )
    session.add({0: "m", 4: "m", 1: "n", 5: "n", 2: "o", 6: "o"})
    for label in "a", "n", "m":
        session.add({3: label})
        assert np.mean(session.predictions == np.array(["m", "n", "o", label])[cluster]) > 0.98
    session.add({2: None, 6: ""})
    assert session.classes.tolist() == ["m", "n"] and set(session.labels) == {0, 1, 3, 4, 5}
    assert set(session.predictions[cluster == 3]) == {"m"}


def test_every_fourth_label_is_random_and_only_those_are_scored(planted):
    data = planted(size=600)
    session = Session(data.x, random_state=0)
    answer(session, data.truth, 40)
    assert len(session.model.suggested_) == 30
    assert session.batch(20).random.sum() == 5


def test_suggestions_repeat_until_answered_or_skipped_and_run_out(planted):
    data = planted(size=30, labels=2)
    session = Session(data.x, random_state=0)
    first = session.suggest(3)
    assert session.suggest(3).tolist() == first.tolist()
    assert not set(session.suggest(20, skip=first)) & set(first)
    assert sorted(session.suggest(99)) == list(range(30))
    answer(session, data.truth, 30)
    assert not len(session.suggest(5)) and session.predictions.tolist() == data.truth.tolist()


@pytest.mark.parametrize("labels", [{240: "a"}, {-1: "a"}, {"0": "a"}, {1: 0, 2: [0, 1]}, {1: 0.25}])
def test_a_bad_entry_changes_nothing(labels, planted):
    data = planted()
    session = Session(data.x, random_state=0)
    session.add(given(data))
    before = session.predictions
    with pytest.raises(InputError):
        session.add(labels)
    assert session.labels == given(data) and np.array_equal(session.predictions, before)


@pytest.mark.parametrize("is_large", [False, True], ids=["whole", "sampled"])
@pytest.mark.parametrize("kind", ["sparse", "table", "texts", "images", "links", "both", "outside"])
def test_every_kind_of_input(kind, is_large, planted, monkeypatch):
    if is_large:
        for name in "MOST_ROWS", "MOST_LINKED_ROWS":
            monkeypatch.setattr(large, name, 200)
    data = planted(size=450, gap=4, agreeing=0.97)
    arguments = {
        "sparse": {"X": sparse.csr_array(data.x.clip(0))},
        "table": {"X": pl.DataFrame(data.x).with_columns(kind=pl.Series(data.truth).cast(pl.String) + "th")},
        "texts": {"X": [f"topic{own} and word{row % 7} of{own}" for row, own in enumerate(data.truth)]},
        "images": {"X": np.tile(30 * (data.x + 3).clip(0, 8), 4).astype(np.uint8).reshape(-1, 4, 4, 3)},
        "links": {"X": None, "graph": data.edges},
        "both": {"X": data.x, "graph": data.edges},
        "outside": {"X": None, "graph": list(enumerate(450 + data.truth)), "outside_nodes": 3},
    }[kind]
    session = Session(**arguments, text_model=None, image_model=None, random_state=0)
    answer(session, data.truth, 16)
    assert np.mean(session.predictions == data.truth) > 0.93
    assert np.mean(session.model.transduction_ == data.truth) > 0.93


def test_blank_rows_are_neither_suggested_nor_scored(planted):
    data = planted(size=150, gap=4)
    data.x[::4] = np.nan
    session = Session(data.x, random_state=0)
    assert not (session.suggest(100, skip={1, 2}) % 4 == 0).any() and 1 not in session.suggest(100, skip={1})
    answer(session, data.truth, 6)
    session.add({row: data.truth[row] for row in (0, 4, 8)})
    for labels in session.predictions, session.model.transduction_:
        assert np.mean((labels == data.truth)[np.arange(150) % 4 > 0]) > 0.9


def test_a_rare_class_outside_the_sample_gets_no_stand_in(monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 200)
    truth = np.append(np.arange(2000) % 2, [2] * 4)
    session = Session(np.random.default_rng(0).normal(size=(2004, 3)) + 10 * np.eye(3)[truth], random_state=0)
    session.add({row: truth[row] for row in (0, 1, 2, 3, 2000, 2001)})
    assert set(session.predictions[2000:]) == {2}
    assert np.mean(session.predictions == session.model.transduction_) > 0.95
