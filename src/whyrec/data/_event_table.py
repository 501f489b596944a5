"""Every row of the interactions with all its columns, and one user's part of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec import data
from whyrec.core import ReadOnly
from whyrec.data._meanings import rating_scale
from whyrec.wording import Deeds

# The user of a table that holds one caller's `history=`.
GIVEN = "given"
# The columns that say what happened.
FACTS = ("event", "rating", "quantity", "weight")
# Of a number with more values than this, the median is typical, and not the commonest.
_FEW_VALUES = 50


class EventTable:
    """The interactions in time order.

    `rows` has `user_id` and `item_id` as text, and whichever of `date`, `rating`, `quantity`,
    `event` and `weight` is known. `columns` has the caller's other columns, as they gave them.
    `roles` has the header of each of those that has a role, such as `timestamp` or `rating`.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        columns: pd.DataFrame,
        roles: Mapping[str, Any],
        scale: tuple[float, float] | None = None,
        are_reviews: bool = False,
    ) -> None:
        self.rows, self.columns = rows.reset_index(drop=True), columns.reset_index(drop=True)
        self._describe(list(rows.columns), list(columns.columns), roles, scale, are_reviews)

    def _describe(
        self,
        known: list[str],
        headers: list[Any],
        roles: Mapping[str, Any],
        scale: tuple[float, float] | None,
        are_reviews: bool,
    ) -> None:
        """All that takes only the columns' names, so that stored rows can stay unread."""
        self.roles, self._scale, self.are_reviews = roles, scale, are_reviews
        self.time = roles.get("timestamp")
        self.facts = {roles[name] for name in FACTS if name in roles and name in known}
        self.headers = headers
        self._usual: dict[tuple[Any, str | None], Any] = {}
        self._arrays: dict[Any, Any] = {}

    @cached_property
    def scale(self) -> tuple[float, float] | None:
        return self._scale or (rating_scale(self.rows.rating) if "rating" in self.rows else None)

    @cached_property
    def _by_user(self) -> dict[str, np.ndarray]:
        return self.rows.groupby("user_id", observed=True, sort=False).indices

    @cached_property
    def _by_item(self) -> dict[str, np.ndarray]:
        return self.rows.groupby("item_id", observed=True, sort=False).indices

    def of_user(self, user_id: str | None) -> np.ndarray:
        return self._by_user.get(user_id or "", np.zeros(0, int))

    @cached_property
    def item_ids(self) -> np.ndarray:
        return self.rows.item_id.to_numpy(object)

    @cached_property
    def _facts(self) -> dict[str, np.ndarray]:
        rows = self.rows
        facts = {name: rows[name].to_numpy() for name in FACTS if name in rows}
        if "date" in rows:
            facts["date"] = rows.date.dt.tz_localize(None).to_numpy()
        return facts | {"meaning": data.meanings_of(rows)}

    def facts_of(self, rows: Sequence[int]) -> dict[str, np.ndarray]:
        """What happened in those rows: their `FACTS`, `date` and `meaning`, as far as known."""
        return {name: values[rows] for name, values in self._facts.items()}

    @cached_property
    def last_year(self) -> int | None:
        return self.rows.date.max().year if "date" in self.rows else None

    def array(self, header: Any) -> Any:
        """NumPy's array for a NumPy dtype, and else pandas' own."""
        if header not in self._arrays:
            column = self.columns[header]
            is_plain = isinstance(column.dtype, np.dtype)
            self._arrays[header] = column.to_numpy() if is_plain else column.array
        return self._arrays[header]

    @cached_property
    def usual_row(self) -> int:
        """A purchase or liking of the commonest type, rating, quantity and weight."""
        facts = [name for name in FACTS if name in self.rows]
        rows = self.rows[data.are_taken_to(self.rows, self.scale)]
        rows = rows if len(rows) else self.rows
        for name in facts:
            if rows[name].notna().any():
                rows = rows[rows[name] == rows[name].mode().iloc[-1]]
        return int(rows.index[-1])

    def usual_value(self, header: Any, item_id: str) -> Any:
        """For an added event: the usual row's value of a fact, and else the item's usual one."""
        if header in self.facts:
            return self.array(header)[self.usual_row]
        key = header, item_id if item_id in self._by_item else None
        if key not in self._usual:
            column = self.columns[header]
            self._usual[key] = _typical(column.take(self._by_item[item_id]) if key[1] else column)
        return self._usual[key]


def _typical(column: pd.Series) -> Any:
    stated = column.dropna()
    if stated.empty or not pd.api.types.is_scalar(stated.iloc[0]):
        return column.iloc[-1]
    if stated.dtype.kind in "iuf" and stated.nunique() > _FEW_VALUES:
        return stated.quantile(0.5, interpolation="lower")
    return stated.value_counts(sort=False).idxmax()


class Past:
    """The events behind one history, as it was asked. Nothing is looked up until it is needed.

    The n-th time that the history holds an item is matched with the user's n-th row for it. An
    item with no row gets usual values, from the run's `whole` table.
    """

    def __init__(
        self, table: EventTable, user_id: str | None, item_ids: Iterable[str], whole: EventTable
    ) -> None:
        self.table, self.whole, self._user_id, self._item_ids = table, whole, user_id, item_ids

    @cached_property
    def _own_rows(self) -> dict[str, list[int]]:
        rows, by_item = self.table.of_user(self._user_id), dict[str, list[int]]()
        for row, item_id in zip(rows.tolist(), self.table.item_ids[rows], strict=True):
            by_item.setdefault(item_id, []).append(row)
        return by_item

    @cached_property
    def _rows(self) -> np.ndarray:
        """The row of each event or -1, and a last -1 for the events that are added."""
        waiting = {item_id: iter(rows) for item_id, rows in self._own_rows.items()}
        matched = [next(waiting.get(item_id, iter(())), -1) for item_id in self._item_ids]
        return np.array([*matched, -1], int)

    def has_rows_of(self, other: "Past") -> bool:
        is_same_table = self.table is other.table and self.whole is other.whole
        is_same_user = is_same_table and self._user_id == other._user_id
        return is_same_user and np.array_equal(self._rows, other._rows)

    def values(self, header: Any, places: np.ndarray, item_id_at: Callable[[int], str]) -> Any:
        """A column for the events at those `places` of the history. An added one is at -1."""
        rows = self._rows[places] if header in self.table.headers else np.full(len(places), -1)
        source = self.table if header in self.table.headers else self.whole
        values = source.array(header).take(rows)
        for n in np.flatnonzero(rows < 0).tolist():
            values[n] = self._for_added(header, item_id_at(n))
        return values

    def _for_added(self, header: Any, item_id: str) -> Any:
        """It is as late as their last event, and has what all theirs share, such as a country."""
        table, whole, own = self.table, self.whole, self.table.of_user(self._user_id)
        has_own = header in table.headers and len(own)
        if header == whole.time:
            return table.array(header)[own[-1]] if has_own else whole.array(header)[-1]
        if has_own and self._is_their_own(header):
            return table.array(header)[own[-1]]
        return whole.usual_value(header, item_id)

    @cached_property
    def _is_their_own(self) -> Callable[[Any], bool]:
        own = self.table.columns.take(self.table.of_user(self._user_id))
        facts = self.whole.facts
        has_several = len(self._own_rows) > 1
        return cache(lambda h: has_several and h not in facts and own[h].astype(str).nunique() == 1)

    def deeds(self, item_id: str) -> Deeds:
        """What they did with the item or, if nothing, what an added event stands for."""
        if rows := self._own_rows.get(item_id):
            return data.deeds_of(self.table.facts_of(rows), self.whole)
        return self.usual_deeds

    @property
    def usual_deeds(self) -> Deeds:
        if self.whole.rows.empty:
            return Deeds()
        deeds = data.deeds_of(self.whole.facts_of([self.whole.usual_row]), self.whole)
        return replace(deeds, last=None)


class QueryEvents(ReadOnly):
    """`Query.events`. A column is gathered only if the recommender asks for it."""

    def __init__(self, past: Past, places: np.ndarray, item_id_at: Callable[[int], str]) -> None:
        self._past, self._places, self._item_id_at = past, places, item_id_at

    def __getitem__(self, name: Any) -> Any:
        if name not in self._past.whole.headers:
            raise KeyError(name)
        # Each reader gets a new array, so none can alter what another sees.
        return self._past.values(name, self._places, self._item_id_at)

    def has_columns_of(self, other: Mapping[Any, Any]) -> bool:
        """Caches compare queries often, and the same rows need not be gathered for that."""
        return (
            isinstance(other, QueryEvents)
            and self._past.has_rows_of(other._past)
            and np.array_equal(self._places, other._places)
        ) or super().has_columns_of(other)

    def __contains__(self, name: object) -> bool:
        return name in self._past.whole.headers

    def __iter__(self) -> Iterator[Any]:
        return iter(self._past.whole.headers)

    def __len__(self) -> int:
        return len(self._past.whole.headers)

    def __reduce__(self) -> tuple[Any, ...]:
        return ReadOnly, (dict(self),)
