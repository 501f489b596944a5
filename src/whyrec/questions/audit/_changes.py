"""The changes that an audit makes to each request: another's history, or another value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.causes import value_text
from whyrec.data import typed_like
from whyrec.ranking import Model, User

_STRANGERS_TRIED = 20


def with_a_strangers_history(model: Model, user: User, draw: np.random.Generator) -> User | None:
    """Their id, profile and context stay. None if no other user with a history is found."""
    everyone = model.histories.all_user_ids
    for n in draw.integers(len(everyone), size=_STRANGERS_TRIED).tolist():
        if everyone[n] != user.id and len((other := model.user(everyone[n])).history):
            return replace(other, id=user.id, key=user.key, seen=user.seen, profile=user.profile)
    return None


@dataclass(frozen=True)
class Column:
    """A column of the "profile" or the "context". `shares` has how common each value is."""

    part: str
    name: Any
    shares: Mapping[Any, float]

    @property
    def cause(self) -> str:
        return f"{self.part}: {self.name}"

    def changed(self, user: User, draw: np.random.Generator) -> User | None:
        """The user with another value, drawn by how common it is. None if there is no other."""
        own = getattr(user, self.part)[self.name]
        is_stated = not (pd.api.types.is_scalar(own) and pd.isna(own))
        others = [v for v in self.shares if not is_stated or value_text(v) != value_text(own)]
        if not others:
            return None
        ends = np.cumsum([self.shares[value] for value in others])
        value = others[int(ends.searchsorted(draw.random() * ends[-1]))]
        return user.with_values(**{self.part: {self.name: value}})


def columns_of(model: Model, allowed_values: Mapping[str, Sequence[str]]) -> Sequence[Column]:
    """A context that the data does not vary takes its other values from `allowed_values`."""
    profiles = model.profiles
    columns = [Column("profile", name, profiles.values("profile", name)) for name in profiles.users]
    for name, own in profiles.context.items():
        allowed = allowed_values.get(str(name), ())
        shares = profiles.values("context", name) or {typed_like(text, own): 1 for text in allowed}
        columns.append(Column("context", name, shares))
    return columns
