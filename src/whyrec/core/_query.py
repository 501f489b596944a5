"""Who asks for recommendations, and when."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd


class ReadOnly(Mapping[Any, Any]):
    """Unlike `MappingProxyType`, it can be copied and sent to another process."""

    def __init__(self, values: Mapping[Any, Any]) -> None:
        self._values = dict(values)

    def __getitem__(self, name: Any) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def has_columns_of(self, other: Mapping[Any, Any]) -> bool:
        """For the events of two queries that have one history and the same headers."""
        return all(pd.Index(self[name]).equals(pd.Index(other[name])) for name in self)


NOTHING = ReadOnly({})


@dataclass(frozen=True, eq=False, repr=False)
class Query:
    """The user's half of a request. Ids and values are of the types that your own frames hold.

    Args:
        user_id: Who asks, or None for a visitor.
        history: The ids of their events' items, oldest first, repeats included.
        events: Each other column of the interactions, as an array beside `history`.
        profile: Their row of `users`.
        context: What else is known of the request, such as the month or the device.

    Examples:
        >>> whyrec.Query("ann", [3, 17])
        Query(user_id='ann', history=(3, 17))
        >>> whyrec.Query("ann", [3, 17], {"rating": [5, 1]}).events["rating"]
        array([5, 1])
    """

    user_id: Any = None
    history: tuple[Any, ...] = ()
    events: Mapping[Any, Any] = field(default_factory=lambda: NOTHING)
    profile: Mapping[Any, Any] = field(default_factory=lambda: NOTHING)
    context: Mapping[Any, Any] = field(default_factory=lambda: NOTHING)

    def __post_init__(self) -> None:
        object.__setattr__(self, "history", tuple(self.history))
        if not isinstance(self.events, ReadOnly):
            arrays = {n: v if hasattr(v, "dtype") else np.array(v) for n, v in self.events.items()}
            object.__setattr__(self, "events", ReadOnly(arrays))

    def keeping(self, events: Sequence[bool]) -> "Query":
        """The same query with only those `events`, given as a mask."""
        mask = np.array(events, bool)
        kept = {name: values[mask] for name, values in self.events.items()}
        return replace(self, history=tuple(compress(self.history, events)), events=kept)

    def __hash__(self) -> int:
        return hash((self.user_id, self.history))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Query):
            return NotImplemented
        plain = [(q.user_id, q.history, {**q.profile}, {**q.context}) for q in (self, other)]
        if plain[0] != plain[1] or self.events.keys() != other.events.keys():
            return False
        return cast(ReadOnly, self.events).has_columns_of(other.events)

    def __repr__(self) -> str:
        shown = (n for n in vars(self) if n in ("user_id", "history") or getattr(self, n))
        return f"Query({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"
