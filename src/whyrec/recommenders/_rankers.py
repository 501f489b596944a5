"""Recommenders at the level that the verifier needs: score stored items and edited listings."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.features import EncodedItems, Histories, Items, Listing
from whyrec.recommenders._heads import Head, checked_scores

# The item that a listing was edited from, if any, and the listing.
Edited = tuple[int | None, Listing]


class Ranker:
    name: str
    items: Items
    histories: Histories

    def raw(self, user_id: str, items: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def raw_afresh(self, user_ids: Sequence[str], listings: Sequence[Edited]) -> np.ndarray:
        """Each listing's score for the user beside it."""
        raise NotImplementedError

    def raw_for_all(self, user_ids: Sequence[str], listings: Sequence[Edited]) -> np.ndarray:
        """A row for each listing and a column for each user."""
        return np.stack([self.raw_afresh([u] * len(listings), listings) for u in user_ids], axis=1)

    def shown(self, raw: Any) -> Any:
        return raw


def history_weights(ages: np.ndarray, half_life: float | None) -> np.ndarray:
    """An item's weight in its user's mean halves every `half_life` items back in time."""
    return np.ones(ages.shape) if half_life is None else 0.5 ** (ages / half_life)


def mean_of_history(
    vectors: np.ndarray, history: np.ndarray, half_life: float | None
) -> np.ndarray:
    weights = history_weights(np.arange(len(history))[::-1], half_life)
    return np.einsum("i,ij->j", (weights / weights.sum()).astype(np.float32), vectors[history])


class VectorRanker(Ranker):
    """A scorer of vectors. A user is the mean of their items, unless `fixed_users` has them."""

    items: EncodedItems

    def __init__(
        self,
        name: str,
        items: EncodedItems,
        histories: Histories,
        head: Head,
        with_validation: bool = False,
        half_life: float | None = None,
        fixed_users: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.name, self.items, self.histories, self.head = name, items, histories, head
        self.with_validation, self.half_life = with_validation, half_life
        self.fixed_users = fixed_users
        self._states: dict[str, np.ndarray] = {}

    def user_vector(self, user_id: str) -> np.ndarray:
        if self.fixed_users is not None:
            return self.fixed_users[user_id]
        history = self.histories.past(user_id, self.with_validation)
        return mean_of_history(self.items.vectors, history, self.half_life)

    def states(self, user_ids: Sequence[str]) -> np.ndarray:
        if len(self._states) > 10_000:
            self._states.clear()
        if new := [user_id for user_id in dict.fromkeys(user_ids) if user_id not in self._states]:
            vectors = np.stack([self.user_vector(user_id) for user_id in new])
            self._states |= zip(new, self.head.user_states(vectors), strict=True)
        return np.stack([self._states[user_id] for user_id in user_ids])

    def project(self, vectors: np.ndarray) -> np.ndarray:
        return self.head.project(vectors, slice(None))

    @cached_property
    def projected(self) -> np.ndarray:
        return self.project(self.items.vectors)

    def raw(self, user_id: str, items: np.ndarray) -> np.ndarray:
        state = self.states([user_id])
        blocks = np.split(items, range(1024, len(items), 1024))
        return np.concatenate([self.head.raw(state, self.projected[block]) for block in blocks])

    def raw_afresh(self, user_ids: Sequence[str], listings: Sequence[Edited]) -> np.ndarray:
        return self.head.raw(self.states(user_ids), self.project(self.items.encode(listings)))

    def raw_for_all(self, user_ids: Sequence[str], listings: Sequence[Edited]) -> np.ndarray:
        states, projected = self.states(user_ids), self.project(self.items.encode(listings))
        return np.stack([self.head.raw(states, row[None]) for row in projected])

    def shown(self, raw: Any) -> Any:
        return self.head.shown(raw)


class TableRanker(Ranker):
    """An outside `score(user_id, items: DataFrame)`.

    It is handed rows of `frame`, ids from `user_keys` and the column names of `headers`, so that it
    meets its own types and names.
    """

    def __init__(
        self,
        name: str,
        items: Items,
        histories: Histories,
        score: Callable[[Any, pd.DataFrame], Any],
        frame: pd.DataFrame | None = None,
        user_keys: Mapping[str, Any] | None = None,
        headers: Mapping[str, Any] | None = None,
    ) -> None:
        self.name, self.items, self.histories, self.score = name, items, histories, score
        self.frame = items.table if frame is None else frame
        self.user_keys, self.headers = user_keys or {}, headers or {}

    def _call(self, user_id: str, rows: pd.DataFrame) -> np.ndarray:
        if rows.empty:
            return np.zeros(0)
        return checked_scores(self.score(self.user_keys.get(user_id, user_id), rows), len(rows))

    def raw(self, user_id: str, items: np.ndarray) -> np.ndarray:
        return self._call(user_id, self.frame.iloc[items].reset_index(drop=True))

    def raw_afresh(self, user_ids: Sequence[str], listings: Sequence[Edited]) -> np.ndarray:
        rows = pd.DataFrame([self._row(*edited) for edited in listings], columns=self.frame.columns)
        result = np.empty(len(listings))
        for user_id, where in pd.Series(user_ids).groupby(list(user_ids)).indices.items():
            result[where] = self._call(user_id, rows.iloc[where].reset_index(drop=True))
        return result

    def _row(self, item: int | None, listing: Listing) -> dict[str, Any]:
        row = {} if item is None else dict(self._records[item])
        before = {} if item is None else self.items.listing(item)
        for field, value in listing.items():
            if field not in before or (before[field] is not value and before[field] != value):
                row[self.headers.get(field, field)] = self._own_values.get(field, {}).get(
                    value, value
                )
        return row

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return self.frame.to_dict("records")

    @cached_property
    def _own_values(self) -> dict[str, dict[Any, Any]]:
        return {
            name: dict(
                zip(self.items.table[name], self.frame[self.headers.get(name, name)], strict=True)
            )
            for name, field in self.items.tabular.fields.items()
            if field.kind == "category"
        }
