"""What a recommender of vectors offers to searches. The verifier uses none of it."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from whyrec import text
from whyrec.core import Head, Query


class ScoresVectors(Protocol):
    """It scores a user's vector and an item's, in which each text field is the mean of its words.

    `catalogue` is its items, with `vectors`, `word_vectors(item)` and `encode(listings)`.
    """

    catalogue: Any
    head: Head

    @property
    def projected(self) -> np.ndarray:
        """Every item after the head's linear part."""

    @property
    def precision(self) -> str | None:
        """What its text encoder runs in, if it reads text."""

    def user_vector(self, query: Query) -> np.ndarray: ...

    def states(self, queries: Sequence[Query]) -> np.ndarray:
        """The users, as the head takes them."""

    def project(self, vectors: np.ndarray) -> np.ndarray: ...

    def vector_of(self, words: Sequence[np.ndarray], listing: Mapping[str, Any]) -> np.ndarray:
        """An item's vector, from each text field's word vectors and its other fields."""

    def score_changed(
        self, queries: Sequence[Query], edited: Sequence[tuple[int, Mapping[str, Any]]]
    ) -> np.ndarray:
        """Each (item, new values) for the query beside it."""


class Replaces(Protocol):
    """A language model that offers other words for a word's place."""

    def candidates(self, places: Sequence["text.Place"]) -> list[list[tuple[str, float]]]:
        """For each place, words with their logits, best first."""

    def vectors(self, swaps: Sequence[tuple["text.Place", str]]) -> list[np.ndarray]:
        """Each new word's vector in that place."""
