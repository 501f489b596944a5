"""A recommender that scores user and item vectors: the built-in network, or a user's scorer."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from operator import itemgetter
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache

from whyrec.core import Head, Query, id_text
from whyrec.models import history_weights
from whyrec.paper.encoder._encoded_items import EncodedItems, item_vector
from whyrec.paper.network._heads import NetworkHead

# Rows go through the head in blocks that stay in the processor's cache.
_BLOCK = 1024
# Short lists share smaller blocks. Large ones, freed between kept rows, would fragment the heap.
_SHARED_BLOCK = 256
_KEPT_BYTES = 2**25
# A query, and a hash of the positions that were scored for it.
_List = tuple[Query, bytes]
# An array, and the bytes that it takes in a cache.
_Kept = tuple[np.ndarray, int]


def _with_size(query: Query, array: np.ndarray) -> _Kept:
    # A long history is a larger key than its array.
    return array, min(array.nbytes + 8 * len(query.history) + 1024, _KEPT_BYTES)


def mean_of_history(
    vectors: np.ndarray, history: np.ndarray, half_life: float | None
) -> np.ndarray:
    weights = history_weights(np.arange(len(history))[::-1], half_life)
    return np.einsum("i,ij->j", (weights / weights.sum()).astype(np.float32), vectors[history])


class VectorRecommender:
    """A user is the mean of their history's vectors, unless `fixed_users` has them by id."""

    costly_items = True
    # The head of a user's scorer takes turns at it.
    thread_safe = True

    def __init__(
        self,
        catalogue: EncodedItems,
        head: Head,
        half_life: float | None = None,
        fixed_users: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.catalogue, self.head = catalogue, head
        self.half_life, self.fixed_users = half_life, fixed_users
        self.reads_history = fixed_users is None
        self.tolerance: float = getattr(head, "tolerance", 0.0)
        self._states: LRUCache[Query, _Kept] = LRUCache(_KEPT_BYTES, itemgetter(1))
        self._lists: LRUCache[_List, _Kept] = LRUCache(_KEPT_BYTES, itemgetter(1))
        self._lock = Lock()

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        """The logits of rows of the cleaned table. A row that differs from it is encoded again."""
        catalogue = self.catalogue
        names, stored = catalogue.cells
        cells = items.to_numpy(object)[:, list(map(items.columns.get_loc, names))]
        cells[pd.isna(cells)] = None
        positions = np.array(
            [catalogue.positions.get(id_text(i), -1) for i in items.item_id.tolist()]
        )
        projected = self.projected[positions]
        if len(changed := np.flatnonzero((positions < 0) | (cells != stored[positions]).any(1))):
            listings = []
            for row in changed:
                listing = dict(zip(names, cells[row], strict=True))
                listing |= {field: listing[field] or "" for field in catalogue.text_fields}
                listings.append((None if positions[row] < 0 else int(positions[row]), listing))
            projected[changed] = self.project(catalogue.encode(listings))
        return self._logits(self.states(queries), projected)

    def score_positions(self, queries: Sequence[Query], positions: np.ndarray) -> np.ndarray:
        """The searches for one user's items try many of the same histories, so lists are kept."""
        # A user's scorer may change between two calls.
        if not isinstance(self.head, NetworkHead):
            return self._score_positions(queries, positions)
        which = blake2b(positions.astype(np.int64).tobytes(), digest_size=16).digest()
        with self._lock:
            lists = {q: kept[0] for q in queries if (kept := self._lists.get((q, which)))}
        if new := [query for query in dict.fromkeys(queries) if query not in lists]:
            lists |= zip(new, map(np.array, self._score_positions(new, positions)), strict=True)
            with self._lock:
                self._lists.update(((q, which), _with_size(q, lists[q])) for q in new)
        return np.array([lists[query] for query in queries])

    def _score_positions(self, queries: Sequence[Query], positions: np.ndarray) -> np.ndarray:
        states, blocks = self.states(queries), range(_BLOCK, len(positions), _BLOCK)
        return np.hstack(
            [self._logits(states, self.projected[b]) for b in np.split(positions, blocks)]
        )

    def score_changed(
        self, queries: Sequence[Query], edited: Sequence[tuple[int, Mapping[str, Any]]]
    ) -> np.ndarray:
        """Each (item, new values) for the query beside it, encoded again without a row."""
        listings = [
            (item, self.catalogue.listing(item) | dict(changes)) for item, changes in edited
        ]
        return self.head.logits(self.states(queries), self.project(self.catalogue.encode(listings)))

    def _logits(self, states: np.ndarray, projected: np.ndarray) -> np.ndarray:
        if len(states) > 1 and (together := _SHARED_BLOCK // len(projected)) > 1:
            groups = np.split(states, range(together, len(states), together))
            pairs = ((g.repeat(len(projected), 0), np.tile(projected, (len(g), 1))) for g in groups)
            return np.concatenate([self.head.logits(*both) for both in pairs]).reshape(
                len(states), -1
            )
        blocks = np.split(projected, range(_BLOCK, len(projected), _BLOCK))
        rows = ([self.head.logits(state[None], block) for block in blocks] for state in states)
        return np.stack([np.concatenate(row) for row in rows])

    @property
    def precision(self) -> str | None:
        items = self.catalogue
        return items.text.about["encoder"]["precision"] if items.text and items.text_width else None

    def vector_of(self, words: Sequence[np.ndarray], listing: Mapping[str, Any]) -> np.ndarray:
        return item_vector(self.catalogue.tabular, words, listing)

    def to_probability(self, logits: Any) -> Any:
        return self.head.to_probability(logits)

    def user_vector(self, query: Query) -> np.ndarray:
        if self.fixed_users is not None:
            return self.fixed_users[query.user_id]
        if not query.history:
            # Of a visitor with no history, the best guess is the average item.
            return self.catalogue.vectors.mean(0)
        # A user is the mean of their items, each counted once.
        items = dict.fromkeys(query.history)
        history = np.array([self.catalogue.positions[id_text(item_id)] for item_id in items])
        return mean_of_history(self.catalogue.vectors, history, self.half_life)

    def states(self, queries: Sequence[Query]) -> np.ndarray:
        distinct = dict.fromkeys(queries)
        with self._lock:
            states = {query: kept[0] for query in distinct if (kept := self._states.get(query))}
        if new := [query for query in distinct if query not in states]:
            vectors = np.stack([self.user_vector(query) for query in new])
            states |= zip(new, map(np.array, self.head.user_states(vectors)), strict=True)
            with self._lock:
                self._states.update((query, _with_size(query, states[query])) for query in new)
        return np.stack([states[query] for query in queries])

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return self.head.project(vectors, slice(None))

    @cached_property
    def projected(self) -> np.ndarray:
        return self.project(self.catalogue.vectors)
