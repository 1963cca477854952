import json
from dataclasses import dataclass, is_dataclass
from datetime import date, datetime
from decimal import Decimal
from pkgutil import resolve_name

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from fewlabel import Classifier
from fewlabel.data import archive
from fewlabel.data.columns.readings import Reading
from fewlabel.encoders.encoder import EncoderOptions, fit_encoder
from fewlabel.errors import InputError
from fewlabel.model.tags import TAGS

quick = settings(derandomize=True, max_examples=50, deadline=None, suppress_health_check=list(HealthCheck))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.dates()
VALUES = st.recursive(
    SCALARS, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(SCALARS, x), max_leaves=8
)
DTYPES = st.sampled_from(["?", "u1", "i4", "i8", "f2", "f4", "f8", "M8[D]"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fewlabel"


def round_trip(path, value, modules=None):
    archive.save(path, {"value": value}, TAGS)
    return archive.load(path, TAGS, modules).get("value")


@quick
@given(value=VALUES)
def test_plain_values_come_back(path, value):
    assert repr(round_trip(path, value)) == repr(value)


@quick
@given(array=arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_come_back(path, array):
    back = round_trip(path, array.T)
    assert_array_equal(back, array.T, strict=True)
    assert back.flags.writeable


def test_numpy_scalars_text_arrays_and_sparse_arrays_come_back(path):
    mixed = np.array([1, "a", None, date(2024, 1, 2), datetime(2024, 1, 2, 3), Decimal("1.10")], object)
    values = [np.float32(0.1), np.float64(2), np.bool_(True), np.str_("a"), np.array([["é", "bc"]]), mixed]
    assert repr(round_trip(path, values)) == repr(values)
    matrix = sparse.csr_array(np.eye(3, 4, dtype=np.float32))
    assert_array_equal(round_trip(path, matrix).toarray(), matrix.toarray(), strict=True)


def test_an_object_used_twice_is_stored_once(path):
    big = np.zeros(10_000)
    first, second = round_trip(path, [big, big])
    assert first is second
    assert path.stat().st_size < 1.1 * big.nbytes


def test_an_encoder_encodes_the_same_after_loading(path):
    table = pl.DataFrame(
        {
            "n": [1.5, 2, 7, 0],
            "c": list("abab"),
            "d": [date(2024, month, 1) for month in (1, 3, 5, 7)],
            "t": ["one red fish", "two red fish", "a blue fish", "no fish here"],
            "v": np.eye(4),
        }
    )
    encoder, features = fit_encoder(table, EncoderOptions(text_model=None))
    assert_array_equal(round_trip(path, encoder).encode(table).matrix.toarray(), features.matrix.toarray())


def test_a_users_callable_is_passed_again(path):
    holder = Reading("a", "b", note=lambda: 1)
    assert round_trip(path, holder, modules=max).note is max
    assert round_trip(path, holder, modules={"note": min}).note is min
    with pytest.raises(InputError, match="your own note"):
        round_trip(path, holder)


def test_other_objects_are_not_saved(path):
    @dataclass
    class Foreign:
        size: int

    with pytest.raises(InputError, match="cannot hold"):
        archive.save(path, {"value": Foreign(1)})
    assert not path.exists()


@pytest.mark.parametrize(
    ("version", "node"),
    [
        (1, ["dataclass", ["pathlib", "Path", {}]]),
        (2, ["object", ["pathlib:Path", {}]]),
        (2, ["object", ["Fit", {}]]),
    ],
)
def test_loading_constructs_only_tagged_classes(path, version, node):
    nodes = {"nodes": np.frombuffer(json.dumps([node, ["dict", [["attributes", [0]]]]]).encode(), np.uint8)}
    header = json.dumps({"version": version, "checksum": archive._checksum(nodes)})
    safetensors.numpy.save_file(nodes, path, {"fewlabel": header})
    with pytest.raises(InputError, match="is not part of a model"):
        Classifier.load(path)


def test_every_tag_names_a_dataclass_where_it_is_defined():
    for place in TAGS.values():
        kind = resolve_name(place)
        assert is_dataclass(kind) and f"{kind.__module__}:{kind.__name__}" == place


def test_a_damaged_or_newer_file_is_refused(path):
    archive.save(path, {"value": np.zeros(1000)})
    whole = path.read_bytes()
    for damaged in b"", b"id,label\n1,a\n", whole[:-9], whole[:4000] + b"x" + whole[4001:]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged, or is not a fewlabel model"):
            Classifier.load(path)
    archive.save(path, {}, version=99)
    with pytest.raises(InputError, match="newer fewlabel"):
        Classifier.load(path)


@pytest.mark.parametrize("dtype", ["S", "T", object])
def test_labels_of_bytes_or_of_numpys_strings_come_back(path, dtype):
    y = np.array(["cat", "Łoś"] * 4 if dtype == "T" else [b"cat", b"\xff"] * 4, dtype)
    x = np.array([[0.1, 0], [5, 5.2]] * 4) + np.random.default_rng(0).normal(0, 0.1, (8, 2))
    model = Classifier("spreading").fit(x, y)
    model.save(path)
    assert_array_equal(Classifier.load(path).predict(x), model.predict(x), strict=True)
    assert model.predict(x).tolist() == y.tolist()


def test_a_missing_string_stays_missing(path):
    texts = np.array(["a", None], np.dtypes.StringDType(na_object=None))
    assert round_trip(path, texts).tolist() == ["a", None]
