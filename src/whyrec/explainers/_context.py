"""What every search works with: the ranker, the allowed edits, and items in projected form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from whyrec.core import generator
from whyrec.explainers._constraints import Constraints
from whyrec.explainers._editable import Editable, Rules
from whyrec.explainers._edits import Edit, Edits, apply_edits, replacement
from whyrec.features import EncodedItems, Encoder, EncoderSettings, Listing, Place, Replacer
from whyrec.recommenders import Pair, Ranker, VectorRanker
from whyrec.runtime import Compute, matmul

REPLACEMENTS_A_WORD = 5


@dataclass
class Projected:
    """An item through the scorer's linear part: a row a word, and one for the other fields."""

    words: np.ndarray
    fields: np.ndarray
    rest: np.ndarray

    @cached_property
    def counts(self) -> np.ndarray:
        """For each word, the number of words in its field."""
        return np.bincount(self.fields)[self.fields].astype(np.float32)

    @cached_property
    def whole(self) -> np.ndarray:
        return self.rest + (self.words / self.counts[:, None]).sum(0)

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """The item for each row of word weights. A field with no weight is zeros."""
        shares = weights.astype(np.float32)
        bounds = np.flatnonzero(np.diff(self.fields, prepend=-1, append=-1))
        for start, end in pairwise(bounds):
            shares[:, start:end] /= np.maximum(shares[:, start:end].sum(1, keepdims=True), 1e-6)
        return matmul(shares, self.words) + self.rest

    def removal_changes(self, present: np.ndarray) -> np.ndarray:
        """How the item moves if each present word is removed."""
        changes = np.zeros_like(self.words)
        for field in np.unique(self.fields[present]):
            rows = present & (self.fields == field)
            words = self.words[rows]
            changes[rows] = (words.mean(0) - words) / (len(words) - 1) if len(words) > 1 else -words
        return changes


class Context:
    def __init__(
        self,
        ranker: Ranker,
        constraints: Constraints,
        seed: int,
        compute: Compute,
        replacer: Replacer | None = None,
    ) -> None:
        self.ranker, self.items = ranker, ranker.items
        self.constraints, self.seed, self.compute = constraints, seed, compute
        self.rules = Rules(self.items, constraints, isinstance(ranker, VectorRanker))
        encoder = self.items.encoder if isinstance(self.items, EncodedItems) else None
        self.replacer = replacer or Replacer(encoder or Encoder(EncoderSettings(), compute))
        self._editables: dict[tuple[int, bool], Editable] = {}
        self._projected: dict[int, Projected] = {}
        self._projected_bytes = 0

    @property
    def vector_ranker(self) -> VectorRanker:
        assert isinstance(self.ranker, VectorRanker)
        return self.ranker

    def draw(self, pair: Pair, purpose: str) -> np.random.Generator:
        return generator(purpose, self.seed, pair.user_id, self.items.ids[pair.item])

    def editable(self, pair: Pair) -> Editable:
        key = pair.item, pair.inward
        if key not in self._editables:
            if len(self._editables) > 2000:
                self._editables.clear()
            self._editables[key] = Editable(self.rules, *key)
        return self._editables[key]

    def projected(self, item: int) -> Projected:
        if item not in self._projected:
            if self._projected_bytes > self.compute.memory_mb * 2**20:
                self._projected, self._projected_bytes = {}, 0
            words = self.vector_ranker.items.word_vectors(item)
            self._projected[item] = self.project(words, self.items.listing(item))
            self._projected_bytes += self._projected[item].words.nbytes
        return self._projected[item]

    def project(self, words: Sequence[np.ndarray], listing: Listing) -> Projected:
        items, head = self.vector_ranker.items, self.vector_ranker.head
        fields = zip(items.text_fields, words, strict=True)
        rows = [head.project(vectors, items.columns(field)) for field, vectors in fields]
        return Projected(
            np.concatenate([np.zeros((0, head.width), np.float32), *rows]),
            np.repeat(np.arange(len(words)), [len(vectors) for vectors in words]).astype(int),
            head.project(items.tabular.encode(listing)[None], items.tabular_columns)[0],
        )

    def field_changes(self, listing: Listing, changes: Sequence[tuple[str, Any]]) -> np.ndarray:
        """How the projected item moves if each (non-text field, value) is set alone."""
        items = self.vector_ranker.items
        rows = np.zeros((len(changes), items.tabular.width), np.float32)
        days = {name: value for name, value in listing.items() if name.startswith("hours.")}
        for row, (field, value) in zip(rows, changes, strict=True):
            # Only days overlap, so other fields need not be encoded along.
            before = days if field in days else {field: listing[field]}
            row += items.tabular.encode(before | {field: value}) - items.tabular.encode(before)
        return self.vector_ranker.head.project(rows, items.tabular_columns)

    def real_gaps(self, requests: Sequence[tuple[Pair, Edits]]) -> np.ndarray:
        raw = self.real_scores(requests)
        return np.array([pair.gap(score) for (pair, _), score in zip(requests, raw, strict=True)])

    def real_scores(self, requests: Sequence[tuple[Pair, Edits]]) -> np.ndarray:
        """Raw scores of the edited items, cleaned and encoded afresh."""
        scores = [np.zeros(0)]
        for start in range(0, len(requests), 2048):
            chunk = requests[start : start + 2048]
            listings = [(p.item, apply_edits(self.items, p.item, edits)) for p, edits in chunk]
            scores.append(self.ranker.raw_afresh([p.user_id for p, _ in chunk], listings))
        return np.concatenate(scores)

    def replacements(self, words: Sequence[tuple[Editable, int]]) -> list[list[tuple[Edit, float]]]:
        """The best allowed replacements of each word, with the language model's logits."""
        chosen = [(editable, editable.words[n]) for editable, n in words]
        places = [Place.of(editable.listing[w.field], w.start, w.end) for editable, w in chosen]
        result = []
        for (editable, word), found in zip(chosen, self.replacer.candidates(places), strict=True):
            allowed = [c for c in found if self.rules.allows_new_word(c[0], editable.as_advice)]
            result.append(
                [(replacement(word, new), logit) for new, logit in allowed[:REPLACEMENTS_A_WORD]]
            )
        return result

    def replacement_vectors(self, edits: Sequence[tuple[Editable, Edit]]) -> list[np.ndarray]:
        swaps = [
            (
                Place.of(editable.listing[edit.field], edit.start or 0, edit.end or 0),
                edit.after or "",
            )
            for editable, edit in edits
        ]
        return self.replacer.vectors(swaps)

    def buckets(self, lengths: Sequence[int], bytes_a_unit: int) -> Iterator[list[int]]:
        """Positions in groups of like length, each within the memory budget once padded."""
        budget = self.compute.memory_mb * 2**20
        group: list[int] = []
        real = 0
        for n in sorted(range(len(lengths)), key=lengths.__getitem__):
            padded = (len(group) + 1) * lengths[n]
            if group and (padded * bytes_a_unit > budget or padded > 1.3 * real + 1500):
                yield group
                group, real = [], 0
            group.append(n)
            real += lengths[n]
        if group:
            yield group


def padded(arrays: Sequence[np.ndarray], dtype: type = np.float32, fill: int = 0) -> np.ndarray:
    """Arrays stacked, with `fill` after the shorter ones."""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    result: np.ndarray = np.full(shape, fill, dtype)
    for row, array in zip(result, arrays, strict=True):
        row[: len(array)] = array
    return result
