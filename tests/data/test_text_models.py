"""Which model reads a column, and how much of each text."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewlabel import Classifier
from fewlabel.encoders.pretrained.text import passages
from fewlabel.encoders.pretrained.text_model import are_english

ENGLISH = ["My parcel has not arrived yet", "refund pls", "USB-C cable 2m", "can't log in", "12345"]
FOREIGN = {
    "Spanish": ["Mi paquete todavía no ha llegado", "No puedo entrar en mi cuenta"],
    "Dutch": ["Mijn pakket is nog niet aangekomen", "Ik kan niet inloggen op mijn account"],
    "Japanese": ["荷物がまだ届きません", "ログインできません"],
}


@pytest.mark.parametrize("language", FOREIGN)
def test_a_fair_share_of_another_language_calls_for_the_multilingual_model(language):
    assert not are_english(FOREIGN[language]) and not are_english(ENGLISH + FOREIGN[language])
    assert are_english(ENGLISH) and are_english(10 * ENGLISH + FOREIGN[language])


@given(st.text(max_size=400), st.integers(8, 64))
def test_passages_make_up_the_text(text, tokens):
    assert "".join(passages(text, tokens)) == text


def test_a_very_long_text_is_read_in_a_few_places_from_its_start_to_its_end():
    parts = passages("start " + "and so on " * 50_000 + "end", 512)
    assert len(parts) == 4 and parts[0].startswith("start") and parts[-1].endswith("end")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("things", "good", "bad"),
    [
        (
            ["The film was", "Our hotel was", "This soup is", "The new phone is", "Her novel is"],
            ["wonderful", "a delight", "superb", "lovely", "excellent"],
            ["dreadful", "a waste of money", "awful", "disappointing", "terrible"],
        ),
        (
            ["Der Film war", "Unser Hotel war", "Diese Suppe ist", "Das neue Handy ist", "Ihr Roman ist"],
            ["wunderbar", "ein Genuss", "hervorragend", "herrlich", "ausgezeichnet"],
            ["furchtbar", "eine Zumutung", "schrecklich", "enttäuschend", "miserabel"],
        ),
    ],
    ids=["English", "German"],
)
def test_sentiment_needs_no_option(things, good, bad):
    texts = [f"{thing} {word}." for word in good + bad for thing in things]
    truth = np.arange(50) // 25
    y = np.where(np.isin(np.arange(50) % 25, [0, 6, 12]), truth, -1)
    assert np.mean(Classifier(random_state=0).fit(texts, y).transduction_ == truth) >= 0.9
