"""Free text, twice over: its meaning by a pretrained model, and its words by TF-IDF."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.data.features import LEAST_ROWS, Block, zero_rows
from fewlabel.data.points import unit_rows
from fewlabel.encoders.pretrained.text import embed_texts
from fewlabel.encoders.pretrained.text_model import TextModel, choose_text_model

MAX_TERMS = 20_000
BATCH_ROWS, SAMPLE = 20_000, 2000
# Chinese and Japanese have no spaces, so each character is a word.
_WORD = r"[\u3040-\u9fff]|[\p{L}\p{N}_--\u3040-\u9fff]+"
# Text models know few emoji, so the words must carry them.
_WORD_OR_EMOJI = _WORD + r"|\p{Extended_Pictographic}"


@dataclass(frozen=True, eq=False)
class Meaning:
    """A model's embeddings with each column standardised, since all texts share much of a raw one."""

    model: TextModel
    centre: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0

    def __call__(self, texts: list[str], device: str) -> np.ndarray:
        return self.standardised(embed_texts(texts, self.model, device))

    def standardised(self, vectors: np.ndarray) -> np.ndarray:
        return unit_rows((vectors - self.centre) / self.scale * ~zero_rows(vectors)[:, None])


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """`suffix` tells apart the blocks of several text columns. `rare` are the places of the `terms` that
    too few rows have. A term that is None keeps its place and matches nothing."""

    column: str
    suffix: str
    meaning: Meaning | None
    terms: tuple[str | None, ...]
    rarity: np.ndarray
    rare: tuple[int, ...] = ()
    emoji: bool = False

    def encode(self, frame: pl.DataFrame, device: str) -> list[Block]:
        texts, blocks = _texts(frame[self.column]), []
        if self.meaning is not None:
            meaning = self.meaning(texts.to_list(), device)
            block = Block("embedding", f"text meaning{self.suffix}", meaning, origin=self.column)
            blocks.append(replace(block, texts=texts.to_numpy(), text_model=self.meaning.model))
        if self.terms:
            names = tuple(term or "" for term in self.terms)
            blocks.append(
                Block(
                    "sparse",
                    f"words{self.suffix}",
                    self._weighted_terms(texts),
                    names,
                    rare=self.rare,
                    origin=self.column,
                )
            )
        return blocks

    @property
    def rare_features(self) -> set[str | None]:
        return {self.terms[place] for place in self.rare}

    def without_rare(self) -> Self:
        rare = set(self.rare)
        return replace(
            self, terms=tuple(None if i in rare else own for i, own in enumerate(self.terms)), rare=()
        )

    def _weighted_terms(self, texts: pl.Series) -> sparse.csr_array:
        places = pl.DataFrame({"term": pl.Series(self.terms, dtype=pl.String)}).with_row_index("place")
        found = pl.concat(
            own.join(places, "term").select("row", "place") for own in _terms(texts, self.emoji)
        )
        cells = tuple(found[name].to_numpy().astype(np.int32) for name in ("row", "place"))
        words = sparse.csr_array((np.ones(len(found), np.float32), cells), (len(texts), len(self.terms)))
        words.data = (1 + np.log(words.data)) * self.rarity[words.indices]
        return unit_rows(words)


def fit_text(cells: pl.Series, suffix: str, model: str | None, device: str = "cpu") -> TextEncoder:
    texts = _texts(cells)
    # A word of one row links it to no other, but in a tiny table it may be all that the row has.
    least_rows = 2 if len(cells) >= 100 else 1
    counts = pl.concat(
        own.group_by("term").agg(uses=pl.len(), rows=pl.col("row").n_unique()) for own in _terms(texts, True)
    )
    counts = counts.group_by("term").sum().filter(pl.col("rows") >= least_rows)
    counts = counts.sort("uses", "term", descending=[True, False]).head(MAX_TERMS).sort("term")
    rows = counts["rows"].to_numpy()
    rarity = (1 + np.log((1 + len(cells)) / (1 + rows))).astype(np.float32)
    rare = tuple(np.flatnonzero(rows < LEAST_ROWS).tolist())
    meaning = None if model is None else _fit_meaning(texts, model, device)
    return TextEncoder(cells.name, suffix, meaning, tuple(counts["term"].to_list()), rarity, rare, emoji=True)


def _fit_meaning(texts: pl.Series, name: str, device: str) -> Meaning:
    filled = texts.filter(texts != "")
    sample = filled.sample(min(len(filled), SAMPLE), seed=0).to_list()
    model = choose_text_model(name, sample)
    if len(set(sample)) < LEAST_ROWS:  # Their mean would give the texts away.
        return Meaning(model)
    vectors = embed_texts(sample, model, device)
    # Variances are shrunk towards their mean: few texts give noisy ones, and some columns never vary.
    variances = vectors.var(axis=0)
    scale = np.sqrt(variances + (0.01 + 20 / len(sample)) * (variances.mean() or 1))
    return Meaning(model, vectors.mean(axis=0), scale)


def _terms(texts: pl.Series, emoji: bool) -> Iterator[pl.DataFrame]:
    """The row and term of each use of a word, or of two in a row; for a batch of texts at a time."""
    row, term, word = pl.col("row"), pl.col("term"), _WORD_OR_EMOJI if emoji else _WORD
    for batch in texts.to_frame("term").with_row_index("row").iter_slices(BATCH_ROWS):
        words = batch.with_columns(term.str.to_lowercase().str.extract_all(word)).explode("term").drop_nulls()
        pairs = words.with_columns(term + " " + term.shift(-1)).filter(row == row.shift(-1))
        yield pl.concat([words, pairs])


def _texts(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).fill_null("")
    return text.str.normalize().str.replace_all(r"\s+", " ").str.strip_chars()
