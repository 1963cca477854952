import numpy as np
import pytest
import torch

from fewlabel import Classifier
from fewlabel.methods.auto import adapted_text
from fewlabel.methods.auto.adapted_text import TEMPERATURE, contrastive_loss


def test_the_contrastive_loss_has_its_closed_form():
    vectors, codes = torch.eye(2).repeat(2, 1) + 3, torch.tensor([0, 1, 0, 1])
    expected = np.log(1 + 2 * np.exp((24 / 25 - 1) / TEMPERATURE))
    assert contrastive_loss(vectors, codes).item() == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_tuning_finds_classes_that_are_no_topics_and_never_sees_a_hidden_label(monkeypatch, tmp_path):
    topics = ["the volcano", "jazz", "the election", "cheese", "football", "the bridge", "malaria", "chess"]
    forms = ["{} matters to {}", "I read about {} and {}", "{} was compared with {}"]
    rng, truth = np.random.default_rng(0), np.arange(120) % 2
    texts = [
        ("it is not true that " if own else "it is true that ")
        + rng.choice(forms).format(*rng.choice(topics, 2))
        for own in truth
    ]
    shown, tune = [], adapted_text._tuned
    monkeypatch.setattr(adapted_text, "_tuned", lambda *own: shown.append(own[2] >= 0) or tune(*own))
    model = Classifier(effort="best", random_state=0).fit(texts, np.where(np.arange(120) < 10, truth, -1))
    assert np.sum(shown, axis=0).tolist() == [4] * 10 + [0] * 110
    assert np.mean(model.transduction_ == truth) > 0.97
    assert model.history_[-1]["held_out_accuracy"] == 1
    model.save(tmp_path / "model")
    assert b"it is true that" not in (tmp_path / "model").read_bytes()
    assert Classifier.load(tmp_path / "model").score(texts, truth) > 0.95
