"""The rows are studied once: within a program, and from one command to the next."""

import os

import numpy as np
import pytest

from fewlabel import Classifier
from fewlabel.graph.neighbours import Search
from fewlabel.methods.auto import large
from fewlabel.runtime import reuse
from fewlabel.views import link_view


@pytest.fixture
def studies(monkeypatch):
    """Records each search of all rows among themselves, and each judging of the links."""
    seen, search, trust = [], Search.nearest, link_view.link_trust

    def searching(self, queries, k, device):
        if queries is self.points and k > 11:
            seen.append("neighbours")
        return search(self, queries, k, device)

    monkeypatch.setattr(Search, "nearest", searching)
    monkeypatch.setattr(link_view, "link_trust", lambda *own: seen.append("trust") or trust(*own))
    return seen


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path))
    return tmp_path / reuse.FOLDER


def test_one_study_serves_the_fit_its_folds_suggestions_reasons_and_the_map(planted, studies):
    data = planted(size=1200)
    insights = Classifier(effort="fast", random_state=0).fit(data.x, data.y, data.edges).insights
    insights.evaluate(), insights.batch(5), insights.why(20), insights.unfamiliar_rows()
    assert studies == ["neighbours", "trust"] and len(insights.points) == 1200


def test_the_folds_of_a_large_table_share_its_sample(planted, studies, monkeypatch):
    monkeypatch.setattr(large, "MOST_ROWS", 2400)
    data = planted(size=2000, gap=4)
    evaluation = Classifier(effort="fast", random_state=0).fit(data.x, data.y).insights.evaluate()
    assert studies == ["neighbours"] and evaluation.scores["auto"].accuracy.value == 1


def test_a_later_run_with_other_labels_finds_the_views_in_a_private_cache(planted, studies, folder):
    data = planted(size=1200)

    def fit(x, y):
        return Classifier(effort="fast", random_state=1).fit(x, y, data.edges).label_distributions_

    more = np.where(np.arange(1200) < 30, data.truth, -1)
    expected = fit(data.x, more)
    assert not folder.exists()
    with reuse.reusing():
        fit(data.x, data.y)
        studies.clear()
        assert np.array_equal(fit(data.x, more), expected) and not studies
        assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
        for path in folder.iterdir():
            path.write_bytes(path.read_bytes()[:-1])
        assert np.array_equal(fit(data.x, more), expected)
        data.x[700, 0] += 1
        fit(data.x, more)
    assert studies == ["neighbours", "trust"] * 2


def test_the_cache_drops_what_was_used_longest_ago(folder, monkeypatch):
    monkeypatch.setattr(reuse, "MOST_BYTES", 20_000)
    made = []

    def get(name):
        reuse.reused(lambda: name, lambda: made.append(name) or np.zeros(1000), {})
        for path in folder.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 10))

    with reuse.reusing():
        for name in "abacab":
            get(name)
    assert made == list("abcb") and len(list(folder.iterdir())) == 2
