"""Each user's items, whole or with the last ones held out."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, known_id

HELD_OUT = ("validation", "test")
LABELS = ("unused", "train", *HELD_OUT, "seen")


def _positions(cells: pd.Series, among: Sequence[str]) -> np.ndarray:
    """Where each cell stands, or -1. Each distinct one is looked up once."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return pd.Index(among, dtype=object).get_indexer(distinct.astype(object))[codes]


@cache
def _is_among(splits: tuple[str, ...]) -> np.ndarray:
    return np.array([not splits or label in splits for label in LABELS])


class Histories:
    """Each user's items, as positions in time order.

    `target` is the split that is held out, or None if none is. `others` are users who may have no
    row. `user_ids` are those who are trained on, and `measured_ids` those with items to hold out.
    """

    def __init__(
        self,
        splits: pd.DataFrame,
        item_ids: list[str],
        target: str | None = "test",
        others: Iterable[str] = (),
    ) -> None:
        self._splits, self._item_ids, self.target = splits, item_ids, target
        codes, users = pd.factorize(splits.user_id, sort=True)
        order = np.argsort(codes, kind="stable")
        ends = np.searchsorted(codes[order], np.arange(len(users) + 1)).tolist()
        self._rows = dict(zip(users.tolist(), map(slice, ends, ends[1:]), strict=True))
        self._rows = dict.fromkeys(others, slice(0)) | self._rows
        self.all_user_ids = sorted(self._rows)
        self._users, self._items = codes[order], _positions(splits.item_id, item_ids)[order]
        labels = _positions(splits.split, LABELS).astype(np.int8)
        self._labels = labels[order]

        def having(*names: str) -> list[str]:
            return users[np.flatnonzero(np.bincount(codes[_is_among(names)[labels]]))].tolist()

        self.user_ids, self.measured_ids = having("train"), having(*HELD_OUT)
        self.why_unknown: Callable[[str], str | None] = lambda user_id: None

    @classmethod
    def of_events(
        cls, events: pd.DataFrame, item_ids: list[str], others: Iterable[str] = ()
    ) -> "Histories":
        """From rows in time order. Repeats are kept, and nothing is held out."""
        return cls(events[["user_id", "item_id"]].assign(split="train"), item_ids, None, others)

    @property
    def rows(self) -> pd.DataFrame:
        """`user_id` and `item_id` of every event."""
        return self._splits[["user_id", "item_id"]]

    def whole(self) -> "Histories":
        """The same, with nothing held out."""
        histories = copy(self)
        histories.target = None
        return histories

    def without_test(self) -> "Histories":
        """What tuning sees. Not even the choice of negatives can depend on a test item."""
        return Histories(self._splits[self._splits.split != "test"], self._item_ids, "validation")

    def find(self, user_id: object) -> str | None:
        """The user's id as results hold it, or None if they have no interaction."""
        return known_id(user_id, self._rows)

    def items(self, user_id: str, *splits: str) -> np.ndarray:
        """The user's items in the given splits, or in all."""
        if (rows := self._rows.get(user_id)) is None:
            swapped = " An item has that id: the user comes first." * (user_id in self._item_ids)
            why = self.why_unknown(user_id) or f"they have no interaction.{swapped}"
            raise WhyrecError(
                f"Unknown user '{user_id}': {why} For a visitor, give a history and no user: None"
                " and history= in Python, or - and --history in a command."
            )
        return self._items[rows][_is_among(splits)[self._labels[rows]]]

    def past(self, user_id: str, with_validation: bool = True) -> np.ndarray:
        """What a recommender is told."""
        if self.target is None:
            return self.items(user_id, "unused", "train", *HELD_OUT)
        extra = ["validation"] if with_validation and self.target == "test" else []
        return self.items(user_id, "unused", "train", *extra)

    def owned(self, user_id: str) -> np.ndarray:
        """What is not offered to them again: their past, and what they rated low."""
        return np.append(self.past(user_id), self.items(user_id, "seen"))

    def held_out(self, user_id: str) -> np.ndarray:
        return self.items(user_id, self.target or "nothing")

    def companions(self, item: int) -> np.ndarray:
        """For each item, its events among the users who have `item`."""
        is_theirs = np.isin(self._users, self._users[self._items == item])
        return np.bincount(self._items[is_theirs], minlength=len(self._item_ids))

    def counts(self) -> np.ndarray:
        """For each item, how many users have it in a split."""
        count, is_chosen = len(self._item_ids), self._labels != LABELS.index("seen")
        pairs = pd.unique(self._users[is_chosen] * count + self._items[is_chosen])
        return np.bincount(pairs % count, minlength=count)
