import re
from html import escape

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier

from fewlabel import Classifier, InputError
from fewlabel.methods import DeepLP
from fewlabel.report import write_report
from fewlabel.report.findings import Findings
from fewlabel.report.map import flatten
from fewlabel.report.page import render
from fewlabel.report.rows import RowText
from fewlabel.report.verdict import accuracy_in_words, gain_in_words
from fewlabel.review.evaluation import Evaluation
from fewlabel.review.intervals import Sample
from fewlabel.review.suggestions import Batch


def sections(path):
    return re.findall(r'<section id="([\w-]+)"', path.read_text())


def evaluation(count, right, baseline_right, classes=2):
    rows = np.arange(count)
    truth = rows % classes
    own, other = ((truth + (rows >= hits)) % classes for hits in (right, baseline_right))
    scores = {
        name: Sample(truth, np.ones(count), rows).score(predicted, classes)
        for name, predicted in {"auto": own, "logistic regression": other}.items()
    }
    return Evaluation(scores, rows, truth, np.eye(classes)[own], ())


def test_the_verdict_comes_first_and_markup_is_escaped(marked):
    assert [name for name in sections(marked.path) if name != "unfamiliar"] == [
        *("verdict", "map", "sizes", "confusion", "coverage", "progress", "columns", "links"),
        *("suspects", "suspect-links", "suggestions", "classes"),
    ]
    assert "<img src=x" not in marked.path.read_text()


def test_sections_with_nothing_to_show_are_left_out(tmp_path):
    model = Classifier("spreading").fit(None, ["a", None, None, "b"], graph=[(0, 1), (2, 3)])
    write_report(model, tmp_path / "report.html")
    assert sections(tmp_path / "report.html") == ["verdict", "sizes", "suggestions", "classes"]
    with pytest.raises(InputError, match="the 4 rows that were fitted"):
        write_report(model, tmp_path / "report.html", ["one text"])


def test_learned_weights_are_not_called_agreement(planted, tmp_path):
    data = planted(size=45, labels=1)
    write_report(Classifier(DeepLP()).fit(data.x, data.y), tmp_path / "report.html", data.x)
    assert "<h2>Link weights</h2>" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ((100, 90, 70), "That is 20 points above the baseline (logistic regression, 70%)."),
        (
            (100, 90, 91),
            "That is 1 point below the baseline (logistic regression, 91%), which could be chance.",
        ),
        ((100, 90, 90), "level with the baseline"),
        ((6, 5, 2), "too few labels to tell"),
    ],
)
def test_the_verdict_claims_only_what_the_labels_show(counts, words):
    found = evaluation(*counts)
    verdict = " ".join(accuracy_in_words(found, ["a", "b"]) + gain_in_words(found))
    assert words in verdict
    assert ("About 90%" in verdict) == (counts[0] == 100)


def test_the_map_keeps_clusters_apart():
    rng, truth = np.random.default_rng(0), np.arange(900) % 12
    places = flatten(8 * np.eye(12)[truth] + rng.normal(size=(900, 12)))
    assert KNeighborsClassifier().fit(places[:600], truth[:600]).score(places[600:], truth[600:]) > 0.97


def test_a_million_rows_of_awkward_text_stay_under_ten_megabytes():
    size, classes, rng, text = 1_000_000, 200, np.random.default_rng(0), "<&😀" * 100
    rows, many = np.arange(size), np.arange(100_000)
    cells = pl.Series([text]).gather(np.zeros(size, int))
    findings = Findings(
        method="auto",
        explanation="",
        classes=[text[:60]] * classes,
        text=RowText(pl.DataFrame({f"{i}{text}": cells for i in range(4)}), cells),
        codes=rows % classes,
        confidence=rng.random(size),
        source=np.where(rows < 5000, "given", "predicted"),
        points=rng.random((size, 3), np.float32),
        evaluation=evaluation(5000, 4000, 3000, classes),
        history=tuple({"round": i, "self_labelled": i} for i in range(1000)),
        column_weights={f"{i}{text}": i for i in range(20_000)},
        link_scores=rng.random(2 * size),
        links_are_weighted=False,
        suspect_labels=pl.DataFrame({"row": many, "given": text, "favoured": text, "probability": 0.9}),
        suspect_links=pl.DataFrame({"source": many, "target": many, "agreement": 0.01}),
        unfamiliar_rows=pl.DataFrame({"row": many, "distance": 2.0}),
        batch=Batch(many[:20], many[:20] > 14),
    )
    page = render(findings, "large")
    assert "3,000 of the 1,000,000 rows" in page
    assert len(page.encode()) < 10_000_000


def test_a_notebook_shows_an_escaped_summary_even_of_a_loaded_model(marked, tmp_path):
    marked.model.save(tmp_path / "model")
    shown = Classifier.load(tmp_path / "model")._repr_mimebundle_(include=None)["text/html"]
    assert "70 predicted, 50 given" in shown
    assert escape(marked.markup[:40]) in shown
    assert "<img" not in shown
    assert "Classifier" in Classifier()._repr_html_()
