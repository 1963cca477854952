import numpy as np
import pytest
from scipy import sparse

from fewlabel import Classifier
from fewlabel.method_names import METHOD_NAMES

pytestmark = pytest.mark.parametrize("method", METHOD_NAMES)


def repeatable(method):
    """A GPU adds in no fixed order, so only a fit on the CPU repeats exactly."""
    return Classifier(method, device="cpu", random_state=0)


def test_it_learns_and_the_listing_of_edges_changes_nothing(method, planted):
    data = planted(size=90)
    listed = repeatable(method).fit(data.x, data.y, graph=data.edges)
    messy = np.vstack([data.edges[::-1, ::-1], data.edges[:40], [[5, 5]]])
    turned = repeatable(method).fit(data.x, data.y, graph=messy)
    assert data.accuracy(listed) > 0.85
    assert np.array_equal(listed.label_distributions_, turned.label_distributions_)


def test_validation_labels_only_pick_a_checkpoint(method, planted):
    """Rows that fare alike at every checkpoint pick the same one, so their labels must leave no trace."""
    data = planted(size=45, gap=2.5)
    x, y = np.vstack([data.x, data.x[[44, 44, 44]]]), np.append(data.y, [-1, -1, -1])
    edges = np.vstack([data.edges, [[45, 44], [46, 44], [47, 44]]])

    def fit(labels):
        validation = np.append(np.full(45, -1), labels)
        return repeatable(method).fit(x, y, graph=edges, validation=validation)

    first, second = fit([0, 1, 2]), fit([2, 0, 1])
    assert np.array_equal(first.label_distributions_, second.label_distributions_)


def test_links_alone_work_and_unreached_rows_are_marked(method):
    cliques = [(i, j) for start in (0, 4, 8) for i in range(start, start + 4) for j in range(start, i)]
    model = Classifier(method, random_state=0).fit(None, ["a", *[None] * 3, "b", *[None] * 8], graph=cliques)
    assert model.transduction_[:8].tolist() == ["a"] * 4 + ["b"] * 4
    assert model.label_source_.tolist() == ["given", *["predicted"] * 3] * 2 + ["unsupported"] * 5
    assert model.label_distributions_[8:] == pytest.approx(0.5, abs=0.15)
    new = model.label(None, graph=[(13, 5), (14, 13)], rows=3)
    assert new.labels[:2].tolist() == ["b", "b"]
    assert new.source.tolist() == ["predicted", "predicted", "unsupported"]


def test_rows_without_links_are_classified_from_their_features(method, planted):
    data = planted(size=60, gap=5)
    edges = np.vstack([data.edges[(data.edges < 51).all(axis=1)], [[51, 54]]])
    model = Classifier(method, random_state=0).fit(data.x, data.y, graph=edges)
    assert model.transduction_[51:].tolist() == data.truth[51:].tolist()
    assert set(model.label_source_[51:]) == {"predicted"}


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_identical_rows_and_far_new_rows(method, form):
    x = np.repeat(np.eye(3)[:2] + 0.1, 20, axis=0)
    model = repeatable(method).fit(form(x), np.array([0, *[-1] * 38, 1]))
    assert model.transduction_.tolist() == [0] * 20 + [1] * 20
    assert model.predict(form(x[[0, -1]])).tolist() == [0, 1]
    assert model.predict_proba(form(np.full((1, 3), 1e6))).sum() == pytest.approx(1)
