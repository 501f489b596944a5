"""What a model was fitted on, and the weight that each item of an edited history has in it."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from whyrec.adapters._ids import UNKNOWN, Ids
from whyrec.adapters._readings import Reading, find_reading
from whyrec.core import Query, id_text
from whyrec.data import EventTable

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Interactions:
    """A `matrix` of ratings or confidences, with a row for each of `users`.

    `fields` are the columns that the model gets, each in the order of the matrix's entries. By
    default that is the matrix's own `weight`. A field with a reading comes from a query's events.
    In any other, an item keeps its stored value, and one that the user lacks has that of their
    median entry, or for a visitor everyone's. If the weights `are_counts`, events are counted.
    """

    def __init__(
        self,
        matrix: Any,
        users: Ids,
        are_counts: bool = False,
        fields: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        from scipy.sparse import csr_matrix

        self.matrix, self.users = csr_matrix(matrix, dtype=np.float64, copy=True), users
        self.matrix.sum_duplicates()
        self._typical = {UNKNOWN: _median_entry(self.matrix.data)}
        self.are_counts = are_counts
        self.fields = {"weight": self.matrix.data} if fields is None else fields
        self._readings: dict[str, Reading] = {}
        self._table: EventTable | None = None

    def reading(self, table: EventTable, items: Ids) -> Self:
        """A copy that takes each field from the table's column that gives it, if one does."""
        if self.are_counts or not (table.headers and self.users.own and self.matrix.nnz):
            return self
        places, _ = self._entries_of(table.rows, items)
        if not len(rows := np.flatnonzero(places != UNKNOWN)):
            return self
        entries, groups = np.unique(places[rows], return_inverse=True)
        bound = copy(self)
        bound._table, bound._readings = table, {}
        for name, values in self.fields.items():
            if reading := find_reading(name, values[entries], table, rows, groups):
                bound._readings[name] = reading
        return bound

    def of_query(
        self, query: Query, items: Ids, each_event: bool = False
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The history's known items and their fields: each item once, or `each_event` in order."""
        numbers = items.numbers(query.history)
        is_known = numbers != UNKNOWN
        numbers, groups = numbers[is_known], None
        if not each_event:
            numbers, groups = np.unique(numbers, return_inverse=True)
            if self.are_counts:
                return numbers, {"weight": np.bincount(groups).astype(np.float64)}
        entries = self.entries(query.user_id, numbers)
        fields = {name: values[entries] for name, values in self.fields.items()}
        for name, reading in self._readings.items():
            fields[name] = reading.over(fields[name], query, is_known, groups)
        return numbers, fields

    def unread(self, query: Query) -> Any:
        """A column of ratings or weights with new values in the query, that cannot be passed on."""
        table = self._table
        if table is None or not np.ptp(self.matrix.data):
            return None
        if any(name in self._readings for name in ("weight", "rating")):
            return None
        own = table.of_user(None if query.user_id is None else id_text(query.user_id))
        for header in (header for header in table.headers if header in table.facts):
            theirs = zip(table.item_ids[own], table.array(header)[own].tolist(), strict=True)
            given = query.events[header].tolist() if header in query.events else []
            asked = zip(map(id_text, query.history), given, strict=False)
            if {pair for pair in asked if not pd.isna(pair[1])} - set(theirs):
                return header
        return None

    def unstated_dislikes(self, query: Query, items: Ids) -> np.ndarray:
        """The history's items with a negative weight that no column of the events gives."""
        if "weight" in self._readings:
            return np.zeros(0, int)
        numbers, fields = self.of_query(query, items)
        return numbers[fields["weight"] < 0]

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
        places, is_known = self._entries_of(events, items)
        return np.where(places == UNKNOWN, np.nan, self.matrix.data[places]), is_known

    def _entries_of(self, events: pd.DataFrame, items: Ids) -> tuple[np.ndarray, np.ndarray]:
        users, numbers = self.users.look_up(events.user_id), items.look_up(events.item_id)
        lengths, width = np.diff(self.matrix.indptr), self.matrix.shape[1]
        is_known = (users != UNKNOWN) & (numbers != UNKNOWN) & (lengths[users] > 0)
        cells = np.repeat(np.arange(len(lengths)), lengths) * width + self.matrix.indices
        wanted = users * width + numbers
        places = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
        is_held = is_known & (cells[places] == wanted)
        return np.where(is_held, places, UNKNOWN), is_known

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

    if interactions is None:
        histories = [np.unique(items.known(query.history)) for query in queries]
        weights = np.ones(sum(map(len, histories)))
    else:
        asked = [interactions.of_query(query, items) for query in queries]
        histories = [history for history, _ in asked]
        weights = np.concatenate([fields["weight"] for _, fields in asked])
    columns = np.concatenate(histories)
    ends = np.cumsum([0, *map(len, histories)])
    return csr_matrix((weights, columns, ends), (len(queries), len(items.own)))
