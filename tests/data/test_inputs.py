from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from fewlabel.encoders.containers import as_rows
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.errors import InputError

pa = pytest.importorskip("pyarrow")
OFFLINE = EncoderOptions(text_model=None, image_model=None)


def test_an_arrow_table_is_a_frame_with_names():
    cells = {"size": [1.5, None, 4.0, 0.5], "^colour$": ["red", "blue", "red", "blue"]}
    table, expected = pa.table(cells), fit_encoder(pl.DataFrame(cells), OFFLINE)[1].matrix
    for X in table, table.to_batches()[0]:
        encoder, features = fit_encoder(X, OFFLINE)
        assert encoder.names == tuple(cells)
        for own in features, encoder.encode(X.select([1, 0])):
            assert abs(own.matrix - expected).max() == 0
    with pytest.raises(InputError, match="Two columns are called 'a'"):
        as_rows(table.rename_columns(["a", "a"]))


def test_arrays_of_texts_and_of_vectors_are_read_as_lists_are():
    texts = ["red cat", None, "blue dog"]
    arrow = pa.array(texts), pa.chunked_array([texts[:1], texts[1:]]), pa.array(texts).dictionary_encode()
    for X in *arrow, np.array(texts, np.dtypes.StringDType(na_object=None)):
        assert as_rows(X).to_series().to_list() == texts
    assert_array_equal(as_rows(pa.array([[1, 2], [3, 4]])), [[1, 2], [3, 4]])


def test_dates_among_words_become_text():
    frame = pd.DataFrame({"day": [datetime(2024, 1, 2, 3), "n/a"]})
    assert as_rows(frame)["day"].to_list() == ["2024-01-02 03:00:00", "n/a"]
