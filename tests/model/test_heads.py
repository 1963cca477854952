import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from fewlabel import Classifier
from fewlabel.encoders.text import fit_text
from fewlabel.graph.neighbours import nearest
from fewlabel.method_names import METHOD_NAMES
from fewlabel.model.vote import Vote


@given(st.integers(1, 40), st.integers(1, 12))
def test_the_scan_votes_as_the_neighbour_search_does(size, voters):
    rng = np.random.default_rng(size)
    points, queries = (rng.normal(50, size=(count, 5)).astype(np.float32) for count in (size, 9))
    probabilities = rng.dirichlet(np.ones(3), size).astype(np.float32)
    expected = nearest(queries, points, voters).mean(probabilities)
    assert np.allclose(Vote(points, probabilities, voters)(queries, "cpu"), expected, atol=1e-4)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_classes_too_small_for_a_centre_are_still_predicted(method):
    model = Classifier(method, random_state=0).fit([[0.1], [0.4], [5.2], [5.9]], ["a", "a", "b", "b"])
    assert model.predict([[0], [1], [5], [7]]).tolist() == ["a", "a", "b", "b"]


@given(st.lists(st.text("aAbß_1 ,.'é日本ก\u0e34Σ²İ", max_size=12), min_size=1, max_size=6))
def test_words_are_weighed_as_format_1_weighed_them(texts):
    cells = pl.Series("text", [*texts, "a b"]).str.normalize()
    words = TfidfVectorizer(
        token_pattern=r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", ngram_range=(1, 2), sublinear_tf=True
    )
    expected = words.fit_transform(cells.to_list()).toarray()
    (block,) = fit_text(cells, "", None).encode(cells.to_frame(), "cpu")
    assert block.columns == tuple(words.get_feature_names_out())
    assert np.allclose(block.values.toarray(), expected, atol=1e-6)
