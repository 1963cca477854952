import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.errors import InputError

OFFLINE = EncoderOptions(text_model=None, image_model=None)
POINTS = np.random.default_rng(0).normal(size=(40, 3))


def encoded(X, **types):
    return fit_encoder(X, EncoderOptions(None, None, types))[1].matrix


def types_of(X):
    return {reading.name: reading.type for reading in fit_encoder(X, OFFLINE)[0].readings}


def test_numbers_are_standardised_whatever_their_offset_and_units():
    expected = (POINTS - POINTS.mean(0)) / POINTS.std(0)
    for X in POINTS, POINTS + 1e9, POINTS * [1, 1e9, 1e-9], POINTS.tolist(), pd.DataFrame(POINTS):
        assert encoded(X).dtype == np.float32
        assert_allclose(encoded(X), expected, atol=1e-5)


def test_a_missing_number_becomes_the_mean():
    assert_allclose(encoded(np.array([[1.0], [np.nan], [3.0]])), [[-1], [0], [1]])


def test_an_infinity_is_named_by_row_and_column():
    X = POINTS.copy()
    X[4, 1] = np.inf
    for form, column in (X, "x1"), (sparse.csr_matrix(X), "x1"), (pl.DataFrame(X, list("abc")), "b"):
        with pytest.raises(InputError, match=f"Row 5 .* '{column}'"):
            encoded(form)
    with pytest.raises(InputError, match=r"Row 5 .* 'x1'"):
        fit_encoder(POINTS, OFFLINE)[0].encode(X)


def test_mostly_zero_columns_stay_sparse():
    X = np.eye(20) * 2.0 ** np.arange(20)
    for form in X, pl.DataFrame(X).cast(pl.String):
        assert_allclose(encoded(form).toarray(), np.eye(20))
    assert_allclose(encoded(sparse.coo_matrix(X)).toarray(), X)


def test_ids_row_numbers_and_constants_are_left_out():
    rng = np.random.default_rng(0)
    table = {
        "n": np.arange(200),
        "one blank": [np.nan, *range(1, 200)],
        "shuffled": rng.permutation(200) + 5000,
        "gaps": np.sort(rng.permutation(600)[:200]),
        "paper_id": rng.permutation(10**6)[:200],
        "code": [f"P-{i:04}" for i in range(200)],
        "same": 3.0,
        "word": "a",
        "nothing": None,
        "income": np.sort(rng.permutation(10**6)[:200]),
        "shop_id": rng.integers(5, size=200),
    }
    used = [name for name, kind in types_of(pd.DataFrame(table)).items() if kind != "ignore"]
    assert used == ["income", "shop_id"]
    assert encoded(pd.DataFrame(table), n="number", shop_id="number").shape == (200, 3)


def test_real_whole_numbers_are_kept():
    assert encoded(pl.DataFrame({"age": [23, 24, 25, 26], "rooms": [1, 2, 3, 4]})).shape == (4, 2)
    assert encoded(np.arange(200).reshape(100, 2)).shape == (100, 2)


def test_no_usable_column_gives_no_features():
    assert fit_encoder(np.ones((5, 2)), OFFLINE)[1] is None
    assert fit_encoder(pl.DataFrame({"id": [4, 9, 2]}), OFFLINE)[1] is None


def test_new_rows_are_matched_by_name():
    table = pl.DataFrame(
        {"id": [1, 2, 3, 4], "size": [1.0, 3, 1, 3], "colour": ["red", "Red ", "blue", None]}
    )
    encoder, features = fit_encoder(table, OFFLINE)
    assert features.columns == ["size", "colour = blue", "colour = red"]
    assert features.matrix.tolist() == [[-1, 0, 1], [1, 0, 1], [-1, 1, 0], [1, 0, 0]]
    new = pd.DataFrame({"Colour": ["green", "blue"], "extra": 0, "size": ["4", None]})
    assert encoder.encode(new).matrix.tolist() == [[2, 0, 0], [0, 1, 0]]
    with pytest.raises(InputError, match="no column 'size'"):
        encoder.encode(table.drop("size"))


def test_arrays_and_frames_stand_in_for_each_other():
    frame = pl.DataFrame(POINTS, list("abc"))
    for fitted_on in POINTS, frame:
        encoder, features = fit_encoder(fitted_on, OFFLINE)
        for new in POINTS, frame, sparse.csr_array(POINTS):
            assert_allclose(encoder.encode(new).matrix, features.matrix)
        with pytest.raises(InputError, match="X has 2 features"):
            encoder.encode(POINTS[:, :2])


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", "NA", "0.25"],
        ["1,234.5", "-2", "?", ".25"],
        ["1.234,5", "-2", "", "0,25"],
        ["1 234,5", "\u22122", None, "0,25"],
        ["1234.5 kg", "-2 kg", "#DIV/0!", "0.25kg"],
        ["$1,234.50", "($2.00)", "-", "$0.25"],
        [" 1'234.5 ", "2-", "#N/A", "2.5E-1"],
    ],
)
def test_numbers_in_any_spelling(cells):
    assert_allclose(
        encoded(pl.DataFrame({"a": cells})), encoded(np.array([[1234.5], [-2], [np.nan], [0.25]]))
    )


def test_other_columns_settle_the_decimal_sign():
    table = pl.DataFrame({"a": ["1.200", "950", "3"], "b": ["0,5", "1,25", "2"]})
    assert_allclose(encoded(table), encoded(np.array([[1200, 0.5], [950, 1.25], [3, 2]])))


def test_stray_words_among_numbers_are_reported():
    encoder, _ = fit_encoder(pl.DataFrame({"a": ["unknown", *map(str, POINTS[:, 0])]}), OFFLINE)
    assert encoder.readings[0].note == "1 such as 'unknown' read as missing"
    with pytest.raises(InputError, match="should hold numbers"):
        encoder.encode(pl.DataFrame({"a": ["red", "blue"]}))


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y"]
)
def test_dates_in_any_spelling(spelling):
    dates = pd.Series(pd.to_datetime(["2024-01-02", "2024-03-25", None, "2023-11-05"]), name="day")
    assert_allclose(encoded(dates.dt.strftime(spelling).to_frame()), encoded(dates.to_frame()))


def test_ambiguous_dates_need_a_type():
    table = pl.DataFrame({"day": ["01/02/2024", "05/03/2024", "02/07/2024"]})
    with pytest.raises(InputError, match="date-dmy or date-mdy"):
        encoded(table)
    clean = pl.DataFrame({"day": ["2024-02-01", "2024-03-05", "2024-07-02"]})
    assert_allclose(encoded(table, day="date-dmy"), encoded(clean))


def test_words_equal_scikit_learns_tf_idf():
    texts = ["the cat sat", "the dog sat sat", "", "dogs and cats"]
    expected = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts).toarray()
    encoder, features = fit_encoder(texts, OFFLINE)
    assert_allclose(features.matrix.toarray(), expected, atol=1e-6)
    assert_allclose(encoder.encode(np.array(texts[:2])).matrix.toarray(), expected[:2], atol=1e-6)


def test_vectors_keep_their_geometry():
    centred = POINTS - POINTS.mean(0)
    expected = centred / np.sqrt((centred**2).sum(1).mean())
    for cells in list(POINTS + 1e6), [str(row) for row in POINTS.tolist()]:
        assert_allclose(encoded(pd.DataFrame({"v": cells})), expected, atol=1e-6)
    with pytest.raises(InputError, match=r"Row 2 .* 1 numbers"):
        encoded(pl.DataFrame({"v": [[1.0, 2.0], [1.0]]}))


def test_a_mixed_table_is_understood():
    table = {
        "price": POINTS[:, 0],
        "band": pd.cut(POINTS[:, 1], 3),
        "flag": [True, False] * 20,
        "shop": ["north side", "south side"] * 20,
        "review": [f"the {i}th visit went well" for i in range(40)],
        "chinese": [f"这家店很好{chr(0x4E00 + i)}" for i in range(40)],
        "day": pd.date_range("2024-01-01", periods=40, tz="Europe/Paris"),
    }
    assert list(types_of(pd.DataFrame(table)).values()) == [
        "number",
        "category",
        "number",
        "category",
        "text",
        "text",
        "date",
    ]
