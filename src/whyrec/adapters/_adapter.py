"""What the adapters of models that read only ids share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from whyrec.adapters._ids import UNKNOWN, Ids, ids_in
from whyrec.core import Query, WhyrecError

# A model may score its whole catalogue for each query, however few items are asked for.
_SCORES_AT_ONCE = 4_000_000


class Adapter:
    """A model with a fixed set of `items`. It never recommends another, so that scores -inf.

    A subclass gives `score`.
    """

    reads_listing = False
    stand_in: str | None = None

    def __init__(self, name: str, items: Ids, item_column: Any) -> None:
        self.__name__, self.items, self.item_column = name, items, item_column
        self._has_met_an_item = False

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        """A score for each query and each of the model's item numbers in `wanted`."""
        raise NotImplementedError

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
