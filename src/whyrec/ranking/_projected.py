"""An item after the linear part of a head."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from whyrec.data import Listing
from whyrec.paper import VectorRecommender
from whyrec.runtime import matmul


@dataclass
class ProjectedItem:
    """An item as a point that edits move. Get it from `Case.vectors.item`.

    Attributes:
        words: A row for each of `Case.allowed.words`.
        fields: The number of each word's field.
        rest: What the categories, hours and numbers add.

    Examples:
        >>> item = vector_case.vectors.item
        >>> bool(np.allclose(item.weighted(np.ones((1, 3))), item.whole, atol=1e-6))
        True
    """

    words: np.ndarray
    fields: np.ndarray
    rest: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        """For each word, the number of words in its field."""
        return np.bincount(self.fields)[self.fields].astype(np.float32)

    @cached_property
    def whole(self) -> np.ndarray:
        """The point of the whole item: each field's mean word, plus the rest."""
        return self.rest + (self.words / self.counts[:, None]).sum(0)

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """The point for each row of word `weights`. A field with no weight is zeros."""
        shares = weights.astype(np.float32)
        bounds = np.flatnonzero(np.diff(self.fields, prepend=-1, append=-1))
        for start, end in pairwise(bounds):
            shares[:, start:end] /= np.maximum(shares[:, start:end].sum(1, keepdims=True), 1e-6)
        return matmul(shares, self.words) + self.rest

    def removal_moves(self, present: np.ndarray) -> np.ndarray:
        """How the point moves if each word is removed, when only those `present` are left."""
        moves = np.zeros_like(self.words)
        for field in np.unique(self.fields[present]):
            rows = present & (self.fields == field)
            words = self.words[rows]
            moves[rows] = (words.mean(0) - words) / (len(words) - 1) if len(words) > 1 else -words
        return moves


def project_item(
    recommender: VectorRecommender, words: Sequence[np.ndarray], listing: Listing
) -> ProjectedItem:
    """`words` holds each text field's word vectors."""
    items, head = recommender.catalogue, recommender.head
    fields = zip(items.text_fields, words, strict=True)
    rows = [head.project(vectors, items.columns(field)) for field, vectors in fields]
    return ProjectedItem(
        np.concatenate([np.zeros((0, head.width), np.float32), *rows]),
        np.repeat(np.arange(len(words)), [len(vectors) for vectors in words]).astype(int),
        head.project(items.tabular.encode(listing)[None], items.tabular_columns)[0],
    )


def padded(arrays: Sequence[np.ndarray], dtype: type = np.float32, fill: int = 0) -> np.ndarray:
    """Arrays stacked, with `fill` after the shorter ones."""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    result: np.ndarray = np.full(shape, fill, dtype)
    for row, array in zip(result, arrays, strict=True):
        row[: len(array)] = array
    return result
