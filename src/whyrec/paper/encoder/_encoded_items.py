"""Items with their stored vectors, and the one function from a listing to its vector."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data import Items, Listing, TabularLayout
from whyrec.paper._settings import FeatureSettings
from whyrec.paper.encoder._encoded_text import EncodedText
from whyrec.runtime import Compute, progress
from whyrec.text import sentence_lengths, sentences_of


def item_vector(
    tabular: TabularLayout, words: Sequence[np.ndarray], listing: Mapping[str, Any]
) -> np.ndarray:
    """Each text field's mean word vector (zeros when empty), then the other fields."""
    means = [field.sum(0) / max(len(field), 1) for field in words]
    return np.concatenate([*means, tabular.encode(listing)], dtype=np.float32)


@dataclass
class ItemVectors:
    """One experiment's choice of fields, and every item's vector."""

    text_fields: list[str]
    tabular: TabularLayout
    drop_mixed_words: bool
    vectors: np.ndarray

    @property
    def text_width(self) -> int:
        return max(0, self.vectors.shape[1] - self.tabular.width)


def build_vectors(
    table: pd.DataFrame, schema: dict[str, Any], encoded: EncodedText, settings: FeatureSettings
) -> ItemVectors:
    kinds = {
        name: kind
        for name, kind in schema["fields"].items()
        if (settings.text if kind == "text" else settings.tabular)
        and (name not in schema["optional"] or getattr(settings, name))
    }
    text_fields = [name for name, kind in kinds.items() if kind == "text"]
    others = {name: kind for name, kind in kinds.items() if kind != "text"}
    tabular = TabularLayout.fit(table, others, settings.min_value_count, settings.min_scale)
    if not encoded.about.get("is_read", True):
        none = np.zeros((len(table), 0), np.float32)
        return ItemVectors(text_fields, tabular, schema["drop_mixed_words"], none)
    items = Items(table, text_fields, tabular)
    with_vectors = [field for field in text_fields if field in encoded.fields]
    vectors = np.empty((len(table), len(with_vectors) * encoded.width + tabular.width), np.float32)
    for item in progress(range(len(table)), "Building item vectors", "items"):
        words = [encoded.vectors(item, field) for field in with_vectors]
        vectors[item] = item_vector(tabular, words, items.listing(item))
    return ItemVectors(text_fields, tabular, schema["drop_mixed_words"], vectors)


class EncodedItems(Items):
    """Items with their stored vectors, and the encoder that made them."""

    def __init__(
        self, table: pd.DataFrame, stored: ItemVectors, text: EncodedText | None, compute: Compute
    ) -> None:
        super().__init__(table, stored.text_fields, stored.tabular, stored.drop_mixed_words)
        self.stored, self.vectors, self.text_width = stored, stored.vectors, stored.text_width
        self.text, self.compute = text, compute
        self.encoder = text.encoder(compute) if text else None

    def columns(self, field: str) -> slice:
        width = self.text_width // len(self.text_fields)
        start = self.text_fields.index(field) * width
        return slice(start, start + width)

    @property
    def tabular_columns(self) -> slice:
        return slice(self.text_width, self.vectors.shape[1])

    def word_vectors(self, item: int) -> list[np.ndarray]:
        """For each text field, a row a word, in the order of `words`."""
        return [self.text.vectors(item, field) for field in self.text_fields] if self.text else []

    def encode_sentences(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return self.encoder.vectors(sentences) if self.encoder else []

    def encode(self, listings: Sequence[tuple[int | None, Listing]]) -> np.ndarray:
        result = np.empty((len(listings), self.vectors.shape[1]), np.float32)
        for row, words in enumerate(self.encode_words(listings)):
            result[row] = item_vector(self.tabular, words, listings[row][1])
        return result

    def encode_words(
        self, listings: Sequence[tuple[int | None, Listing]]
    ) -> Iterator[list[np.ndarray]]:
        """Word vectors for cleaned listings. Only sentences that the given item lacks are new."""
        cut = cache(sentences_of)
        new: dict[str, None] = {}
        for item, listing in listings:
            for field in self.text_fields:
                old = set() if item is None else set(cut(self.listing(item)[field]))
                new |= dict.fromkeys(s for s in cut(listing[field]) if s not in old)
        fresh = dict(zip(new, self.encode_sentences(list(new)), strict=True))
        none = np.zeros((0, self.text.width if self.text else 0), np.float32)
        for item, listing in listings:
            words = [none for _ in self.text_fields] if item is None else self.word_vectors(item)
            for n, field in enumerate(self.text_fields):
                before = "" if item is None else self.listing(item)[field]
                if listing[field] != before:
                    stored = _by_sentence(before, words[n])
                    parts = (stored[s] if s in stored else fresh[s] for s in cut(listing[field]))
                    words[n] = np.concatenate([none, *parts])
            yield words


def _by_sentence(text: str, vectors: np.ndarray) -> dict[str, np.ndarray]:
    start = 0
    stored = {}
    for sentence, count in sentence_lengths(text):
        stored[sentence] = vectors[start : start + count]
        start += count
    return stored
