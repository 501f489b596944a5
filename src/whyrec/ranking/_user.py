"""Who asks, as the engine holds them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from whyrec.core import NOTHING, Query, ReadOnly
from whyrec.data import Past, QueryEvents
from whyrec.wording import Deeds


@dataclass(frozen=True, eq=False)
class User:
    """`id` is None for a visitor. `key` is the same id, in the type of the caller's frames.

    The arrays hold positions of items. `history` has the item of every event. `seen` are other
    items that are not offered again, such as those that they rated low. `places` says where each
    event stands in the `past` that was asked about, or is -1 for one that was added.
    """

    id: str | None
    key: Any
    history: np.ndarray
    seen: np.ndarray
    held_out: np.ndarray
    item_keys: np.ndarray = field(repr=False)
    item_ids: Sequence[str] = field(repr=False)
    past: Past = field(repr=False)
    places: np.ndarray = field(repr=False)
    profile: Mapping[Any, Any]
    context: Mapping[Any, Any]
    exclude_seen: bool = True
    has_additions: bool = False

    @cached_property
    def query(self) -> Query:
        history, item_ids = self.history, self.item_ids
        events = QueryEvents(self.past, self.places, lambda n: item_ids[history[n]])
        return Query(self.key, self.item_keys[history].tolist(), events, self.profile, self.context)

    @cached_property
    def items(self) -> np.ndarray:
        """The history's items, each once."""
        return np.fromiter(dict.fromkeys(self.history.tolist()), self.history.dtype)

    @cached_property
    def owned(self) -> np.ndarray:
        """All that is not offered to them again."""
        return np.append(self.history, self.seen) if self.exclude_seen else self.seen[:0]

    def keeping(self, events: np.ndarray) -> "User":
        """The same user with only those events, given as a mask."""
        return replace(self, history=self.history[events], places=self.places[events])

    def without(self, items: Collection[int]) -> "User":
        if len(items) == 1:
            return self.keeping(self.history != next(iter(items)))
        return self.keeping(~self._are_of(items))

    def only(self, items: Collection[int]) -> "User":
        return self.keeping(self._are_of(items))

    def _are_of(self, items: Collection[int]) -> np.ndarray:
        is_wanted = np.zeros(len(self.item_keys), bool)
        is_wanted[list(items)] = True
        return is_wanted[self.history]

    def adding(self, items: Sequence[int] | np.ndarray) -> "User":
        """The same user with an event more for each item, as their newest."""
        if not len(items):
            return self
        history, places = np.append(self.history, items), np.append(self.places, [-1] * len(items))
        return replace(self, history=history, places=places, has_additions=True)

    def with_values(
        self, profile: Mapping[Any, Any] = NOTHING, context: Mapping[Any, Any] = NOTHING
    ) -> "User":
        """The same user with those columns of their profile and context changed."""
        both = ReadOnly({**self.profile, **profile}), ReadOnly({**self.context, **context})
        return replace(self, profile=both[0], context=both[1])

    def deeds(self, item: int) -> Deeds:
        """What they did with an item of their history."""
        return self.past.deeds(self.item_ids[item])
