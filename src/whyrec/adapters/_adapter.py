"""What the adapters of models that read only ids share."""

import warnings
from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from whyrec.adapters._ids import UNKNOWN, Ids, ids_in
from whyrec.adapters._interactions import Interactions
from whyrec.core import Query, WhyrecError, id_text
from whyrec.data import EventTable

# A model may score its whole catalogue for each query, however few items are asked for.
_SCORES_AT_ONCE = 4_000_000

# The numbers of some items, best first, and their scores.
OwnList = tuple[np.ndarray, np.ndarray]


class Adapter:
    """A model with a fixed set of `items`. It never recommends another, so that scores -inf.

    A subclass gives `score`, and `own_list` for a run to check it against. `trained` has the
    histories that the library's own lists come from, if it holds any.
    """

    reads_listing = False
    reads_history = True
    stand_in: str | None = None
    trained: Interactions | None = None
    # The library's own name for an event's time, which orders interactions that name no other.
    time_column: str | None = None
    wrong_ids = "Check that interactions has the ids that the model was fitted on."

    def __init__(self, name: str, items: Ids, item_column: Any) -> None:
        self.__name__, self.items, self.item_column = name, items, item_column
        self._has_met_an_item = False

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        """A score for each query and each of the model's item numbers in `wanted`."""
        raise NotImplementedError

    def own_list(self, query: Query, length: int) -> OwnList | None:
        """The user's list by the library's own call, if it has one for them."""
        return None

    def own_lists(
        self, queries: Sequence[Query], items: pd.DataFrame, length: int
    ) -> list[pd.Series | None]:
        absent = len(self.items.own) - len(self.items.known(ids_in(items, self.item_column)))
        lists = (self.own_list(query, length + absent) for query in queries)
        return [
            None if own is None else pd.Series(own[1], [id_text(self.items.own[n]) for n in own[0]])
            for own in lists
        ]

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        """The library reads a user whom it knows as they were in training, without later events."""
        if self.trained is None or not self.trained.users.own or not self.trained.matrix.nnz:
            return self, np.ones(len(events), bool)
        weights, is_known = self.trained.weights_of(events, self.items)
        is_held = ~np.isnan(weights)
        users = np.unique(self.trained.users.look_up(events.user_id[is_known]))
        stored = np.diff(self.trained.matrix.indptr)[users].sum()
        shared = len(events.loc[is_held, ["user_id", "item_id"]].drop_duplicates())
        # After a split, one set of items holds the other. With mixed-up ids they hardly overlap.
        if 2 * shared < min(stored, is_known.sum()):
            raise WhyrecError(
                f"{self.__name__} has other histories for these users: only {shared:,} of its"
                f" {stored:,} pairs of a user and an item are in interactions. {self.wrong_ids}"
            )
        # The sample of lists may miss a few such users.
        if shared < stored:
            warnings.warn(
                f"interactions lacks {stored - shared:,} of the {stored:,} items that"
                f" {self.__name__} has for these users, so some lists may not be its own. Give the"
                " interactions that it was fitted on.",
                stacklevel=4,
            )
        if self.reads_history and (self.trained.users.look_up(events.user_id) == UNKNOWN).all():
            warnings.warn(
                f"{self.__name__} was fitted on none of these users, so their lists cannot be"
                f" compared with its own. Its users are like {id_example(self.trained.users)}.",
                stacklevel=4,
            )
        return self, is_held | ~is_known

    def reading(self, table: EventTable) -> Self:
        """The adapter that takes ratings, weights and times from events like the table's."""
        if self.trained is None or not self.reads_history:
            return self
        adapter = self._copy()
        adapter.trained = self.trained.reading(table, self.items)
        return adapter

    def _copy(self) -> Self:
        """Copies share the library's model, so threads take turns at all of them as at one."""
        adapter = copy(self)
        vars(adapter).setdefault("__self__", self)
        return adapter

    def caveat(self, query: Query) -> str | None:
        """Says so if the query has ratings or weights that the model cannot be given."""
        if self.trained is None or (header := self.trained.unread(query)) is None:
            return None
        return (
            f"No column of the interactions gives the weights of {self.__name__}, so this history's"
            f" '{header}' is not read. Each item has its weight from training, or the median."
        )

    def seen(self, query: Query) -> np.ndarray:
        """The items that the library leaves out of the user's list."""
        if self.trained is None:
            return self.items.known(query.history)
        return self.trained.items_of(self.trained.users.find(query.user_id))

    def why_different(self, query: Query) -> str:
        ours, theirs = self.items.known(query.history), self.seen(query)
        lacking, extra = len(np.setdiff1d(theirs, ours)), len(np.setdiff1d(ours, theirs))
        if not lacking and not extra:
            return (
                "Their history is the same, so the model has a step that the adapter does not run."
                " Give whyrec a function that calls the model as you serve it."
            )
        fault = f"lacks {lacking:,}" if lacking else f"has {extra:,} more than the {len(theirs):,}"
        whole = f" of the {len(theirs):,}" if lacking else ""
        return (
            f"Their history {fault}{whole} items that the model has for them. Give the interactions"
            " that it was fitted on."
        )

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        ids = ids_in(items, self.item_column)
        numbers = self.items.numbers(ids)
        known = numbers != UNKNOWN
        self._require_same_ids(queries, ids, known.any())
        if not known.any() or not len(queries):
            return np.full((len(queries), len(ids)), -np.inf, np.float32)
        wanted, places = np.unique(numbers[known], return_inverse=True)
        columns = np.zeros(len(ids), np.intp)
        columns[known] = places
        step = max(1, _SCORES_AT_ONCE // len(self.items.own))
        parts = [self.score(queries[n : n + step], wanted) for n in range(0, len(queries), step)]
        scores = np.concatenate(parts).take(columns, axis=1)
        scores[:, ~known] = -np.inf
        return scores

    def _require_same_ids(self, queries: Sequence[Query], ids: list[Any], met: bool) -> None:
        """Ids of another kind would filter out every item, and say nothing."""
        self._has_met_an_item = (
            self._has_met_an_item or met or any(len(self.items.known(q.history)) for q in queries)
        )
        if not self._has_met_an_item and len(ids) > 1:
            raise WhyrecError(
                f"{self.__name__} knows none of these items, such as {ids[0]!r}. Its own ids are"
                f" like {id_example(self.items)}. Use those in your frames."
            )


class ByUser(Adapter):
    """A model that looks its user up by id. A subclass gives `score_user`."""

    reads_history = False

    def __init__(
        self, name: str, items: Ids, users: Ids, item_column: Any, would_work: str
    ) -> None:
        super().__init__(name, items, item_column)
        self.users = users
        self.why_no_history = (
            f"{name} scores a user by their id, and cannot be given another history. {would_work}"
        )

    def score_user(self, user: int) -> np.ndarray:
        """The score of each of the model's items."""
        raise NotImplementedError

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        users = [self.users.of_user(query.user_id) for query in queries]
        if UNKNOWN in users:
            raise WhyrecError(
                f"{self.__name__} was not fitted on user {queries[users.index(UNKNOWN)].user_id!r}."
                f" Its users are like {id_example(self.users)}. Keep only those in interactions."
            )
        rows = {user: self.score_user(user)[wanted] for user in set(users)}
        return np.stack([rows[user] for user in users])


def id_example(ids: Ids) -> str:
    first = ids.own[0]
    return repr(first.item() if isinstance(first, np.generic) else first)
