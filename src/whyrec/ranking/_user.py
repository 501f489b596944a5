"""Who asks, as the engine holds them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import Query


@dataclass(frozen=True, eq=False)
class User:
    """`id` is None for a visitor. `key` is the same id, in the type of the caller's frames.

    The arrays hold positions of items. `history` has the item of every event. `seen` are other
    items that are not offered again, such as those that they rated low.
    """

    id: str | None
    key: Any
    history: np.ndarray
    seen: np.ndarray
    held_out: np.ndarray
    item_keys: np.ndarray = field(repr=False)
    exclude_seen: bool = True
    has_additions: bool = False

    @cached_property
    def query(self) -> Query:
        return Query(self.key, self.item_keys[self.history].tolist())

    @cached_property
    def items(self) -> np.ndarray:
        """The history's items, each once."""
        return pd.unique(self.history)

    @cached_property
    def owned(self) -> np.ndarray:
        """All that is not offered to them again."""
        return np.append(self.history, self.seen) if self.exclude_seen else self.seen[:0]

    def keeping(self, events: np.ndarray) -> "User":
        """The same user with only those events, given as a mask."""
        return replace(self, history=self.history[events])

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
        return replace(self, history=np.append(self.history, items), has_additions=True)

    def as_visitor(self) -> "User":
        """Someone with no id and no history."""
        none = self.history[:0]
        return replace(self.only([]), id=None, key=None, seen=none, held_out=none)
