"""Which pretrained model reads a column of texts, and how."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fewlabel.data.defaults import DEFAULT_TEXT_MODEL, ENGLISH_TEXT_MODEL, MULTILINGUAL_TEXT_MODEL
from fewlabel.encoders.pretrained.hub import loading, model_folder
from fewlabel.encoders.pretrained.store import check_folder

# E5's cards ask for this prefix wherever embeddings serve as features, but its files do not say so.
E5, E5_PROMPT = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?"), "query: "
JUDGED_TEXTS, JUDGED_CHARACTERS = 300, 300
# A few words often look a little foreign, so a text counts only at long odds.
FOREIGN_ODDS, MOST_FOREIGN = 100, 0.1


@dataclass(frozen=True)
class TextModel:
    """`revision` is a commit on the Hub. Unless it reads `in_passages`, a long text is cut short."""

    name: str
    revision: str | None = None
    prompt: str = ""
    in_passages: bool = False


def choose_text_model(name: str, texts: list[str]) -> TextModel:
    if name == DEFAULT_TEXT_MODEL:
        name = ENGLISH_TEXT_MODEL if are_english(texts) else MULTILINGUAL_TEXT_MODEL
    return TextModel(name, _revision(name), E5_PROMPT if E5.fullmatch(Path(name).name) else "", True)


def are_english(texts: list[str]) -> bool:
    judged = texts[:: len(texts) // JUDGED_TEXTS + 1]
    chances = (dict(_identifier().rank(text[:JUDGED_CHARACTERS])) for text in judged)
    return sum(max(own.values()) > FOREIGN_ODDS * own["en"] for own in chances) <= MOST_FOREIGN * len(judged)


def model_cache() -> str | None:
    return os.getenv("SENTENCE_TRANSFORMERS_HOME")


def _revision(name: str) -> str | None:
    """The cache names a model's folder after its commit."""
    if check_folder(name):
        return None
    with loading(name, "text"):
        folder = model_folder(name, ["modules.json"], model_cache())
    return None if folder is None else folder.name


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
