"""What a model was fitted on, so that each item of an edited history keeps its own weight."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.core import Query

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Interactions:
    """A `matrix` of ratings or confidences, with a row for each of `users`.

    An item that a user lacks has that user's median weight, or for a visitor everyone's. If the
    weights `are_counts` of events, any history is counted instead.
    """

    def __init__(self, matrix: Any, users: Ids, are_counts: bool = False) -> None:
        from scipy.sparse import csr_matrix

        self.matrix, self.users = csr_matrix(matrix, dtype=np.float64, copy=True), users
        self.matrix.sum_duplicates()
        self._typical = {UNKNOWN: _median_entry(self.matrix.data)}
        self.are_counts = are_counts

    def items_of(self, user: int) -> np.ndarray:
        first, last = (0, 0) if user == UNKNOWN else self.matrix.indptr[user : user + 2]
        return self.matrix.indices[first:last]

    def row_holding(self, items: np.ndarray) -> int:
        """A row with just these items, for a matrix whose rows have no ids."""
        wanted = np.unique(items)
        rows = np.flatnonzero(self._sums == wanted.sum()).tolist()
        return next((n for n in rows if np.array_equal(self.items_of(n), wanted)), UNKNOWN)

    @cached_property
    def _sums(self) -> np.ndarray:
        totals = np.append(0, np.cumsum(self.matrix.indices, dtype=np.int64))
        return np.diff(totals[self.matrix.indptr])

    def weights_of(self, events: pd.DataFrame, items: Ids) -> tuple[np.ndarray, np.ndarray]:
        """Each event's weight, or NaN, and whether the matrix has both its user and its item."""
        users, numbers = self.users.look_up(events.user_id), items.look_up(events.item_id)
        lengths, width = np.diff(self.matrix.indptr), self.matrix.shape[1]
        is_known = (users != UNKNOWN) & (numbers != UNKNOWN) & (lengths[users] > 0)
        cells = np.repeat(np.arange(len(lengths)), lengths) * width + self.matrix.indices
        wanted = users * width + numbers
        places = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        is_held = is_known & (cells[places] == wanted)
        return np.where(is_held, self.matrix.data[places], np.nan), is_known

    def entries(self, user_id: Any, items: np.ndarray) -> np.ndarray:
        """Where in `matrix.data` the user's weight for each of `items` is."""
        user = self.users.of_user(user_id)
        first, last = (0, 0) if user == UNKNOWN else self.matrix.indptr[user : user + 2]
        if first == last:
            return np.full(len(items), self._typical[UNKNOWN])
        if user not in self._typical:
            self._typical[user] = first + _median_entry(self.matrix.data[first:last])
        own = self.matrix.indices[first:last]
        places = np.minimum(np.searchsorted(own, items), len(own) - 1)
        return np.where(own[places] == items, first + places, self._typical[user])


def _median_entry(weights: np.ndarray) -> int:
    """A negative weight is a dislike, which a new item should not inherit."""
    liked = np.flatnonzero(weights > 0)
    if not len(liked):
        return 0
    return int(liked[np.argsort(weights[liked], kind="stable")[len(liked) // 2]])


def history_rows(
    queries: Sequence[Query], items: Ids, interactions: Interactions | None = None
) -> "csr_matrix":
    """A row for each query, with the weight of each history item that the model knows, or 1.

    An item that a history repeats is there once.
    """
    from scipy.sparse import csr_matrix

    counted = [np.unique(items.known(query.history), return_counts=True) for query in queries]
    histories = [history for history, _ in counted]
    columns = np.concatenate(histories)
    weights = np.ones(len(columns))
    if interactions is not None and interactions.are_counts:
        weights = np.concatenate([counts for _, counts in counted]).astype(np.float64)
    elif interactions is not None:
        asked = zip(queries, histories, strict=True)
        entries = [interactions.entries(query.user_id, history) for query, history in asked]
        weights = interactions.matrix.data[np.concatenate(entries)]
    ends = np.cumsum([0, *map(len, histories)])
    return csr_matrix((weights, columns, ends), (len(queries), len(items.own)))
