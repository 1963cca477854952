"""What a model file must not hold."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from fewlabel import Classifier, InputError
from fewlabel.data.links.fitted_ids import fitted_ids, hashed_ids
from fewlabel.graph.centres import k_means_groups
from fewlabel.method_names import METHOD_NAMES


def saved(model, folder):
    model.save(folder / "model")
    return Path(folder, "model").read_bytes(), list(safetensors.numpy.load_file(folder / "model").values())


@pytest.mark.parametrize("linked", [False, True], ids=["alone", "linked"])
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_only_links_keep_something_for_each_row(method, linked, planted, tmp_path):
    data = planted(size=93)
    model = Classifier(method, random_state=0).fit(data.x, data.y, data.edges if linked else None)
    by_row = [array for array in saved(model, tmp_path)[1] if 93 in array.shape or 94 in array.shape]
    assert [array.shape for array in by_row] in ([], [(93, 3)] * linked)


def test_no_centre_is_a_row_and_no_knot_a_value(planted):
    data = planted(size=90)
    model = Classifier(random_state=0).fit(data.x, data.y).model_.with_built_head()
    (student,), features = model.head.spaces, model.encoder.encode(data.x)
    assert cdist(student.vote.points, student.space.compact(student.space.wide(features))).min() > 0.01
    assert not np.isin(student.space.rescale.knots, features.matrix).any()


@given(st.integers(3, 60), st.integers(1, 20), st.integers(1, 4))
def test_a_group_has_at_least_three_rows(size, count, values):
    points = np.random.default_rng(size).integers(values, size=(size, 2)).astype(np.float32)
    assert np.bincount(k_means_groups(points, min(count, size), 3)).min() >= 3


@pytest.mark.parametrize("method", ["auto", "deeplp"])
def test_rare_words_and_values_help_the_fit_but_stay_out_of_the_file(method, tmp_path):
    kinds = np.arange(60) % 2
    table = pl.DataFrame(
        {
            "note": ["zanzibar fish", "quokka", "zanzibar fish"]
            + [f"a {['fish', 'bird'][k]} here" for k in kinds[3:]],
            "town": ["Xanadu", "Xanadu", "Narnia"] + [["Leeds", "York"][k] for k in kinds[3:]],
            "size": ["ask Wilhelmina"] + [str(row % 7 + 0.5) for row in range(59)],
        }
    )
    y = ["fish", "bird", "FISH", "bird", "fish", "bird"] + [None] * 54
    model = Classifier(method, text_model=None, column_types={"note": "text"}, random_state=0).fit(table, y)
    assert {"zanzibar", "town = xanadu"} <= set(model.column_weights_)
    content = saved(model, tmp_path)[0]
    assert b"leeds" in content and b"bird here" in content and b"FISH" not in content
    assert not [
        word
        for word in (b"zanzibar", b"quokka", b"xanadu", b"narnia", b"wilhelmina")
        if word in content.lower()
    ]
    copy = Classifier.load(tmp_path / "model")
    assert np.array_equal(copy.predict_proba(table), model.predict_proba(table))
    assert copy.predict(table[4:]).tolist() == ["fish", "bird"] * 28


def test_a_loaded_model_says_why_it_has_no_labels_of_rows(planted, tmp_path):
    data = planted()
    Classifier("spreading").fit(data.x, data.y).save(tmp_path / "model")
    model = Classifier.load(tmp_path / "model")
    assert not hasattr(model, "transduction_")
    with pytest.raises(InputError, match="holds nothing of the fitted rows"):
        _ = model.label_distributions_
    assert "without links" in model.label(data.x[:2], [(240, 0)]).notes[0]


def test_the_head_does_not_see_later_changes_to_x(planted):
    data = planted(gap=4)
    x = sparse.csr_array(data.x.clip(0), dtype=np.float32)
    model, kept = Classifier(random_state=0).fit(x, data.y), x.copy()
    x.data[:] = 0
    assert model.score(kept, data.truth) > 0.95


def test_a_hashed_id_is_known_again_only_when_named():
    kept = hashed_ids(pl.Series(["ann", "007", "bob"]), pl.Series(["film"]))
    rows, outside = fitted_ids(kept, pl.Series(["7", "film", "bob", "eve"]))
    assert (rows[1:].to_list(), outside.to_list()) == (["7", "bob"], ["film"]) and "ann" not in rows[0]
    assert fitted_ids(kept, pl.Series(["007"]))[0][1] == "007"
    assert not np.array_equal(kept["id_hashes"][:1], hashed_ids(pl.Series(["ann"]), outside)["id_hashes"])


def test_a_column_in_which_one_row_stands_out_leaves_no_trace(planted, tmp_path):
    data = planted(size=60, gap=4)
    table = pl.DataFrame(data.x).with_columns(
        debt=pl.Series([73412.55] + [0.0] * 59), test=pl.Series(["300 hiv", "500 hiv"] + [None] * 58)
    )
    model = Classifier(column_types={"test": "number"}, random_state=0).fit(table, data.y)
    assert b"hiv" not in saved(model, tmp_path)[0]
    numbers = Classifier.load(tmp_path / "model").encoder_.fitted.numbers
    assert numbers.centre[-2:].tolist() == [0, 0] and np.isinf(numbers.scale[-2:]).all()
    assert model.score(table, data.truth) > 0.95
