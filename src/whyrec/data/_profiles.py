"""Who the users are and when they ask, with the values that each such column may take."""

import math
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import NOTHING, ReadOnly, WhyrecError, suggest
from whyrec.data._event_table import EventTable

_COMMONEST = 20
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


class Profiles:
    """`users` has a row a user, with their id as text for its index. `context` is the run's own."""

    def __init__(
        self,
        users: pd.DataFrame | None = None,
        context: Mapping[Any, Any] = NOTHING,
        events: EventTable | None = None,
    ) -> None:
        self.users = pd.DataFrame() if users is None else users
        self.context, self._events = ReadOnly(context), events
        self._values: dict[tuple[str, Any], dict[Any, float]] = {}

    @cached_property
    def _cells(self) -> dict[Any, list[Any]]:
        """Each column, with a last cell for a user who has no row."""
        return {
            name: [*column.tolist(), math.nan if column.dtype.kind in "iuf" else None]
            for name, column in self.users.items()
        }

    def lacks(self, user_id: str | None) -> bool:
        return bool(self._cells) and user_id is not None and user_id not in self.users.index

    def profile(self, user_id: str | None) -> Mapping[Any, Any]:
        """Of someone who has no row, no value is stated: each is None, or NaN for a number."""
        if not self._cells:
            return NOTHING
        row = self.users.index.get_loc(user_id) if user_id in self.users.index else -1
        return ReadOnly({name: cells[row] for name, cells in self._cells.items()})

    def changed(self, part: str, own: Mapping[Any, Any], given: Any) -> Mapping[Any, Any]:
        """`own` with the `given` values. A misspelt name would change nothing, so it is refused."""
        if given is None:
            return own
        if not isinstance(given := dict(given) if isinstance(given, pd.Series) else given, Mapping):
            raise WhyrecError(f"{part} is {given!r:.80}. Give a dict, from a column to its value.")
        for name in given:
            if own and name not in own and (part == "profile" or self.column(part, name) is None):
                raise WhyrecError(f"{part} has no '{name}'. {suggest(str(name), map(str, own))}")
        return ReadOnly(
            {**own, **{n: self._typed(part, n, v, own.get(n)) for n, v in given.items()}}
        )

    def _typed(self, part: str, name: Any, value: Any, own: Any) -> Any:
        """A command or an address gives every value as text."""
        try:
            like = next(iter(self.values(part, name)), own)
            return typed_like(value, like) if isinstance(value, str) else value
        except ValueError:
            raise WhyrecError(
                f"{part}: {name} cannot be '{value}'. Give one like {like}."
            ) from None

    def column(self, part: str, name: Any) -> pd.Series | None:
        """Where a column's values are found. A context's are looked for among the events first."""
        tables = [self.users, self._events.columns if self._events else pd.DataFrame()]
        tables = tables[::-1] if part == "context" else tables
        return next((table[name] for table in tables if name in table), None)

    def values(self, part: str, name: Any) -> dict[Any, float]:
        """The values of a column of the "profile" or the "context", each with its share.

        They are the commonest twenty and one, so that twenty are left beside a user's own, or for a
        number that has more, a few quantiles.
        """
        if (part, name) not in self._values:
            self._values[part, name] = _values_of(self.column(part, name))
        return self._values[part, name]


def _values_of(column: pd.Series | None) -> dict[Any, float]:
    stated = pd.Series() if column is None else column.dropna()
    if stated.empty or not pd.api.types.is_scalar(stated.iloc[0]):
        return {}
    shares = stated.value_counts(normalize=True, sort=False).sort_values(
        ascending=False, kind="stable"
    )
    if stated.dtype.kind in "iufM" and len(shares) > _COMMONEST + 4:
        quantiles = stated.quantile(_QUANTILES, interpolation="lower")
        shares = quantiles.value_counts(normalize=True, sort=False)
    elif stated.dtype.kind not in "iuf":
        shares = shares[shares > 0].head(_COMMONEST + 1)
    return dict(zip(shares.index.tolist(), shares.tolist(), strict=True))


def typed_like(text: str, like: Any) -> Any:
    """Text as a value of the type of `like`. Raises ValueError if it cannot be one."""
    if isinstance(like, bool | np.bool_):
        return bool(("no", "yes", "false", "true").index(text.lower()) % 2)
    if isinstance(like, Real):
        return int(text) if isinstance(like, Integral) and "." not in text else float(text)
    return pd.Timestamp(text) if isinstance(like, datetime) else text
