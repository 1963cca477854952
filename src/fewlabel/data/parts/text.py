"""Free text, twice over: its meaning by a pretrained model, and its words by TF-IDF."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from fewlabel.data.features import Block
from fewlabel.data.pretrained.text import embed_texts

MAX_TERMS = 20_000
# Chinese and Japanese have no spaces, so each character is a word.
_WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """`suffix` tells apart the blocks of several text columns."""

    column: str
    suffix: str
    model: str | None
    terms: tuple[str, ...]
    rarity: np.ndarray

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        texts, blocks = _texts(frame[self.column]), []
        if self.model is not None:
            meaning = embed_texts(texts, self.model, device)
            blocks.append(Block("embedding", f"text meaning{self.suffix}", meaning))
        if self.terms:
            counter = CountVectorizer(token_pattern=_WORD, ngram_range=(1, 2), vocabulary=self.terms)
            words = sparse.csr_array(counter.transform(texts), dtype=np.float32)
            words.data = (1 + np.log(words.data)) * self.rarity[words.indices]
            blocks.append(
                Block("sparse", f"words{self.suffix}", sparse.csr_array(normalize(words)), self.terms)
            )
        return blocks


def fit_text(cells: pl.Series, suffix: str, model: str | None) -> TextEncoder:
    # A word of one row links it to no other; in a tiny table it may still recur in new rows.
    least_rows = 2 if len(cells) >= 100 else 1
    words = TfidfVectorizer(
        token_pattern=_WORD, ngram_range=(1, 2), min_df=least_rows, max_features=MAX_TERMS
    )
    try:
        words.fit(_texts(cells))
    except ValueError:  # No word recurs.
        return TextEncoder(cells.name, suffix, model, (), np.empty(0, np.float32))
    terms = tuple(words.get_feature_names_out())
    return TextEncoder(cells.name, suffix, model, terms, words.idf_.astype(np.float32))


def _texts(cells: pl.Series) -> list[str]:
    text = cells.cast(pl.String).fill_null("")
    return text.str.normalize().str.replace_all(r"\s+", " ").str.strip_chars().to_list()
