"""One of the two runs, with its items numbered as both runs number them."""

from collections.abc import Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whyrec.ranking import Model, User, tie_order


class Version:
    """`item_ids` are those of both runs. An item's number is its place among them."""

    def __init__(self, model: Model, seed: int, item_ids: Sequence[str]) -> None:
        self.model, self.seed, self._count = model, seed, len(item_ids)
        # The number of the item at each of the model's positions.
        self.numbers = pd.Index(item_ids, dtype=object).get_indexer(model.items.ids)
        self._users: dict[str, User] = {}

    def _marking(self, numbers: np.ndarray) -> np.ndarray:
        is_marked = np.zeros(self._count, bool)
        is_marked[numbers] = True
        return is_marked

    @cached_property
    def knows(self) -> np.ndarray:
        """By number, whether the item has a row."""
        return self._marking(self.numbers)

    @cached_property
    def offers(self) -> np.ndarray:
        """By number, whether the item is in the catalogue."""
        return self._marking(np.delete(self.numbers, self.model.unlisted))

    @cached_property
    def headers(self) -> dict[str, Any]:
        """The recommender's name for each of our fields."""
        headers = {field: self.model.rows.header(field) for field in self.model.items.table}
        return {str(field): header for field, header in headers.items() if header is not None}

    @cached_property
    def listings(self) -> pd.DataFrame:
        """The rows that the recommender gets, by number, and under our names for their fields."""
        names = {header: field for field, header in self.headers.items()}
        return self.model.rows.whole().rename(columns=names).set_axis(self.numbers)

    def rows_of(self, numbers: np.ndarray, other: "Version") -> pd.DataFrame:
        """Those of its `listings`. For an item that it lacks, the `other` run has one."""
        rows = self.listings
        if len(lacking := numbers[~self.knows[numbers]]):
            rows = pd.concat([rows, other.listings.loc[lacking].filter(rows.columns)])
        return rows.loc[numbers].copy()

    def as_own(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Listings under the recommender's headers. Categories that it knows keep their codes."""
        for field, own in self.listings.items():
            if field in rows and isinstance(own.dtype, pd.CategoricalDtype):
                cells = rows[field].astype(object)
                added = [one for one in cells.dropna().unique() if one not in own.cat.categories]
                rows[field] = cells.astype(own.cat.add_categories(added).dtype)
        return rows.rename(columns=self.headers).reset_index(drop=True)

    def ties(self, seed: int) -> np.ndarray:
        """By number, the order in which ties fall. Items of the other run alone come last."""
        order = np.arange(self._count) + self._count
        order[self.numbers] = tie_order(seed, len(self.numbers))
        return order

    def user(self, user_id: str) -> User:
        if user_id not in self._users:
            self._users[user_id] = self.model.user(user_id)
        return self._users[user_id]

    def history(self, user_id: str) -> np.ndarray:
        """The number of each event's item."""
        return self.numbers[self.user(user_id).history]

    def events(self, user_id: str) -> dict[Any, Any]:
        """Their rows of the interactions, by column. The items' ids are under None."""
        table = self.model.events
        if not len(rows := table.of_user(user_id)):
            # Early stored formats kept only the choices.
            return {None: self.history(user_id)}
        return {None: table.item_ids[rows]} | {h: table.array(h)[rows] for h in table.headers}

    def events_by_item(self, user_id: str) -> dict[int, dict[Any, Any]]:
        """Each item's columns of the events that the recommender is given."""
        history, events = self.history(user_id), self.user(user_id).query.events
        columns = {None: history, **events}
        return {
            item: {header: cells[history == item] for header, cells in columns.items()}
            for item in dict.fromkeys(history.tolist())
        }


def differing_keys(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> list[Any]:
    return [
        key
        for key in dict.fromkeys([*new, *old])
        if key not in old or key not in new or not is_same(old[key], new[key])
    ]


def differing(old: pd.Series, new: pd.Series) -> np.ndarray:
    """Which cells differ. Two missing ones are equal."""
    before, after = (column.astype(object).to_numpy() for column in (old, new))
    return np.array([not is_same(*cells) for cells in zip(before, after, strict=True)], bool)


def is_same(old: Any, new: Any) -> bool:
    """For a cell or a column of events, which may hold missing values, lists or dicts."""
    if old is new or (type(old) is type(new) is str and old == new):
        return True
    are_lists = [pd.api.types.is_list_like(one) for one in (old, new)]
    if not any(are_lists):
        missing = pd.isna(old), pd.isna(new)
        return all(missing) if any(missing) else bool(old == new)
    if not all(are_lists) or len(old) != len(new):
        return False
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return not differing_keys(old, new)
    if isinstance(old, Set):
        return bool(old == new)
    kinds = {one.dtype.kind if isinstance(one, np.ndarray) else "O" for one in (old, new)}
    if len(kinds) == 1 and kinds <= set("biufMm"):
        return np.array_equal(old, new, equal_nan=True)
    return all(map(is_same, old, new))
