import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabel.errors import InputError
from fewlabel.evidence.labels import encode_labels, likely_slips


@pytest.mark.parametrize(
    ("y", "classes", "codes"),
    [
        (["dog", "", "cat", None, np.nan, " ", pd.NA], ["cat", "dog"], [1, -1, 0, -1, -1, -1, -1]),
        ([1, None, 2], [1, 2], [0, -1, 1]),
        (pd.Series([1, None, 2], dtype="Int64"), [1, 2], [0, -1, 1]),
        (pl.Series([1, None, 2]), [1, 2], [0, -1, 1]),
        (pd.Series(["b", None, "a"], dtype="category"), ["a", "b"], [1, -1, 0]),
        (np.array([3, -1, 10]), [3, 10], [0, -1, 1]),
        (np.array(["cat", -1]), ["cat"], [0, -1]),
        ([-1, 1, None], [-1, 1], [0, 1, -1]),
        (["None", "NA", ""], ["NA", "None"], [1, 0, -1]),
        ([True, None, False], [False, True], [1, -1, 0]),
        (["1.5", "2.5", "1.5", None], ["1.5", "2.5"], [0, 1, 0, -1]),
        (["Paris, TX", "Paris", "Sci/Tech"], ["Paris", "Paris, TX", "Sci/Tech"], [1, 0, 2]),
        ([None, None], [], [-1, -1]),
    ],
)
def test_classes_keep_their_values_and_types(y, classes, codes):
    labels = encode_labels(y)
    assert [(c, type(c)) for c in labels.classes.tolist()] == [(c, type(c)) for c in classes]
    assert labels.codes.tolist() == codes


def test_spellings_merge_into_the_commonest():
    labels = encode_labels(["Spam", "spam", "spam ", "spam", "ham", "007", "7"])
    assert labels.classes.tolist() == ["007", "7", "ham", "spam"]
    assert labels.merged == {"Spam": "spam", "spam ": "spam"}


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([0.5, 1.0, None], "continuous"),
        (["0.53", "1.2", "3.7", "2", "9.25", None], "continuous"),
        (np.arange(200) * 37, "continuous"),
        (np.eye(3), "several labels"),
        ([["a", "b"], ["a"], None], "several labels"),
        (["a", "b", "a; b"], "several labels"),
        (["['a']", "['b']", "['a', 'b']"], "several labels"),
        (np.arange(30_000) // 2, "Too many classes"),
    ],
)
def test_targets_that_are_not_classes_are_refused(y, cause):
    with pytest.raises(InputError, match=cause):
        encode_labels(y)


def test_other_labels_use_the_same_codes():
    labels = encode_labels(["cat", "dog", None])
    assert labels.code([None, "Dog", "cat"]).tolist() == [-1, 1, 0]
    with pytest.raises(InputError, match="'bird'"):
        labels.code(["bird"])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.none() | st.integers(0, 5) | st.sampled_from("abc"), min_size=1))
def test_codes_lead_back_to_the_labels(y):
    labels = encode_labels(y)
    assert [labels.classes[code] if code >= 0 else None for code in labels.codes] == y


def test_word_joints_merge_but_signs_and_ranges_do_not():
    names = ["top_up", "top_up", "Top up", "top-up", "A", "A-", "1-2", "1 2", "0.0", "0.0", "0", None]
    assert encode_labels(names).classes.tolist() == ["0", "1 2", "1-2", "A", "A-", "top_up"]


def test_a_lone_label_spelled_nearly_like_a_commoner_one_is_a_likely_slip():
    labels = encode_labels(
        ["change_pin", "change_pin", "change_pn", "top level 1", "top level 1", "top level 2"]
    )
    assert likely_slips(labels) == {"change_pn": "change_pin"}


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["AA"] * 60 + ["Aa"], ["AA", "Aa"]),
        (["AaBb", "aabb", "AABB"], ["AABB", "AaBb", "aabb"]),
        (["A", "a", "B"] * 3, ["A", "B", "a"]),
        (["A"] * 6 + ["a", "B"], ["A", "B"]),
        (["yes", "Yes", "no", "No"] * 2, ["no", "yes"]),
        (["tea", "tea", "tea.", "\uff54ea", "tea\0"], ["tea"]),
        (["Polish", "polish", "wax"] * 5, ["Polish", "polish", "wax"]),
        (["M", "m", "k"] * 2, ["M", "k", "m"]),
        (["M", "m", "F", "F", "M"], ["F", "M"]),
        (["PayPal", "paypal", "PayPal"], ["PayPal"]),
    ],
)
def test_case_is_kept_where_it_means_something(y, classes):
    labels = encode_labels(y)
    assert labels.classes.tolist() == classes
    assert labels.code(classes).tolist() == list(range(len(classes)))


@pytest.mark.parametrize("sign", [",", ", ", ";", "|", "#", "/", " + ", " & ", "\n", " "])
def test_joined_labels_are_seen(sign):
    with pytest.raises(InputError, match="several labels"):
        encode_labels(["cat", "dog", "hen", f"cat{sign}dog", f"dog{sign}hen"])


def test_joined_labels_are_seen_even_if_one_never_stands_alone():
    for y in ["cat", "cat#dog"], ["cat;dog", "dog;hen"]:
        with pytest.raises(InputError, match="several labels"):
            encode_labels(y)


@pytest.mark.parametrize(
    "y",
    [
        ["C", "C#", "C++", "F#"],
        ["Sport|Golf", "Sport|Polo", "Art|Film"],
        ["spam", "not spam", "very good", "good"],
        ["[0, 10]", "[10, 20]"],
        ["R&D", "N/A", "1,000+", "1,000-5,000", "1", "2", "1/2"],
    ],
)
def test_signs_within_a_name_join_nothing(y):
    assert sorted(encode_labels(y).classes) == sorted(y)
