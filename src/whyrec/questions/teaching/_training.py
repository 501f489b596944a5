"""What `taught_by` needs of a model's training, and the one shortcut that it can use."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
import pandas as pd

from whyrec.core import Query, Recommender, importing
from whyrec.ranking import Model, model_for

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class UserEffects(Protocol):
    """Some items' exact scores for one query, as users are taken out of the fit or put back."""

    @property
    def scores(self) -> np.ndarray: ...

    def if_switched(self) -> np.ndarray:
        """A row for each user: the scores if they alone were switched next."""

    def switch(self, user: int) -> None:
        """Take that one of the users out or, if they are out, put them back."""


class ExactEffects(Protocol):
    def effects(self, query: Query, items: np.ndarray, users: np.ndarray) -> UserEffects: ...


class Training(Protocol):
    """The rows that a model learnt from, and a way to learn again.

    For each row, `users` has a place in the model's `all_user_ids`, and `items` an item's position.
    """

    users: np.ndarray
    items: np.ndarray

    def refit(self, keep: np.ndarray, seed: int) -> Recommender:
        """A recommender that is fitted on those rows, given as a mask."""

    def exact(self, keep: np.ndarray) -> ExactEffects | None:
        """The effects of cutting users down to those rows, if they can be had with no refit."""


class Found(NamedTuple):
    """A search's users, strongest first. If there is a `reason`, they are not to be verified."""

    users: list[int]
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Teaching:
    """A model with its training. `old_rows` marks those that an earlier model had, which stay."""

    model: Model
    training: Training
    old_rows: np.ndarray | None = field(default=None, repr=False)

    @cached_property
    def _stays(self) -> np.ndarray:
        return np.zeros(len(self.training.users), bool) if self.old_rows is None else self.old_rows

    @cached_property
    def exact(self) -> ExactEffects | None:
        return self.training.exact(self._stays)

    def without(self, users: list[int]) -> np.ndarray:
        """The rows that are left, as a mask."""
        return self._stays | ~np.isin(self.training.users, users)

    def removable(self, asker: str | None, item: int | None = None) -> np.ndarray:
        """The other users who have a row to remove or, given an `item`, a row of that item."""
        rows = ~self._stays if item is None else ~self._stays & (self.training.items == item)
        users, ids = np.unique(self.training.users[rows]), self.model.histories.all_user_ids
        return users[np.array([ids[user] != asker for user in users.tolist()], bool)]

    @cached_property
    def choices(self) -> tuple[np.ndarray, np.ndarray]:
        """The users and the items of the rows, with each pair once."""
        count = len(self.model.items.ids)
        return np.divmod(np.unique(self.training.users * count + self.training.items), count)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many items each user has."""
        return np.bincount(self.choices[0], minlength=len(self.model.histories.all_user_ids))

    @cached_property
    def baskets(self) -> "csr_matrix":
        """The `choices` as a row for each user."""
        with importing:
            from scipy.sparse import csr_matrix

        shape = len(self.sizes), len(self.model.items.ids)
        return csr_matrix((np.ones(len(self.choices[0]), np.int32), self.choices), shape)

    @cached_property
    def days(self) -> pd.DataFrame | None:
        """The `user`, `item` and `day` of each event, if the events have dates."""
        if "date" not in (rows := self.model.events.rows):
            return None
        users, items = numbered(self.model, rows)
        return pd.DataFrame({"user": users, "item": items, "day": rows.date.dt.normalize()})


def numbered(model: Model, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The `user_id` and the `item_id` of the rows, as `Training` numbers them."""
    users, items = (
        pd.Index(ids, dtype=object) for ids in (model.histories.all_user_ids, model.items.ids)
    )
    return users.get_indexer(rows.user_id), items.get_indexer(rows.item_id)


def scored_by(model: Model, recommender: Recommender) -> Model:
    """Another recommender of the same items, to rank for the `model`'s own users."""
    unlisted = [model.items.ids[item] for item in model.unlisted]
    return model_for(
        model.name, recommender, model.items, model.histories, rows=model.rows, unlisted=unlisted
    )
