"""What users did with their history's items, worked out once for events that are alike."""

from functools import cached_property

import numpy as np
import pandas as pd

from whyrec.data import FACTS
from whyrec.ranking import Model, User
from whyrec.wording import Deeds


class UsualDeeds:
    """Events of one type, rating, weight and sign of quantity have one verb, however many they are.

    So of the `Deeds` that it gives, only the verb and `took_to` hold.
    """

    def __init__(self, model: Model) -> None:
        self._events, self._item_ids = model.events, model.items.ids
        self._by_kind: dict[int, Deeds] = {}

    @cached_property
    def _kinds(self) -> np.ndarray:
        """A number for each event, which is equal for those that are alike."""
        rows = self._events.rows
        kinds = np.zeros(len(rows), np.int64)
        for name in (name for name in FACTS if name in rows):
            column = np.sign(rows[name]) if name == "quantity" else rows[name]
            codes, values = pd.factorize(column, use_na_sentinel=False)
            kinds = pd.factorize(kinds * len(values) + codes)[0]
        return kinds

    def of(self, user: User, items: list[int]) -> list[Deeds]:
        rows = self._events.of_user(user.id)
        kinds = self._kinds[rows]
        if len(set(kinds.tolist())) <= 1:
            return [self._of(user, item, kinds[:1].tolist() or [-1]) for item in items[:1]] * len(
                items
            )
        item_ids = self._events.item_ids[rows]
        return [
            self._of(user, item, kinds[item_ids == self._item_ids[item]].tolist()) for item in items
        ]

    def _of(self, user: User, item: int, kinds: list[int]) -> Deeds:
        if len(set(kinds)) != 1:
            return user.deeds(item)
        if kinds[0] not in self._by_kind:
            self._by_kind[kinds[0]] = user.deeds(item)
        return self._by_kind[kinds[0]]
