"""What a model was fitted on, so that each item of an edited history keeps its own weight."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.core import Query

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Interactions:
    """A `matrix` of ratings or confidences, with a row for each of `users`.

    An item that a user lacks has that user's median weight, or for a visitor everyone's.
    """

    def __init__(self, matrix: Any, users: Ids) -> None:
        from scipy.sparse import csr_matrix

        self.matrix, self.users = csr_matrix(matrix, dtype=np.float64, copy=True), users
        self.matrix.sum_duplicates()
        self._typical = {UNKNOWN: _median_entry(self.matrix.data)}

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
    """A row for each query, with the weight of each history item that the model knows, or 1."""
    from scipy.sparse import csr_matrix

    histories = [np.unique(items.known(query.history)) for query in queries]
    columns = np.concatenate(histories)
    weights = np.ones(len(columns))
    if interactions is not None:
        asked = zip(queries, histories, strict=True)
        entries = [interactions.entries(query.user_id, history) for query, history in asked]
        weights = interactions.matrix.data[np.concatenate(entries)]
    ends = np.cumsum([0, *map(len, histories)])
    return csr_matrix((weights, columns, ends), (len(queries), len(items.own)))
