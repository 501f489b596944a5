"""The edits that the constraints allow on one user's history."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from whyrec.causes.listing._rules import Rules
from whyrec.core import Edit, Edits, history_addition, history_removal, slot
from whyrec.ranking import Pair


class AllowedHistory:
    def __init__(self, rules: Rules, pair: Pair, reads_history: bool) -> None:
        self._rules, self._pair = rules, pair
        self.is_open = reads_history and rules.allows("history", "history")
        self.item_ids = [rules.items.ids[item] for item in pair.user.items.tolist()]

    @cached_property
    def _unlocked(self) -> list[Edit]:
        locked = set(self._rules.constraints.locked_items)
        free = self.item_ids if self.is_open else []
        return [history_removal(item_id) for item_id in free if item_id not in locked]

    @property
    def removals(self) -> list[Edit]:
        """Oldest first. There are none for a history of one item, which has no smaller part."""
        return self._unlocked if len(self.item_ids) > 1 else []

    @property
    def removable(self) -> np.ndarray:
        """The items of the `removals`."""
        positions = self._rules.items.positions
        return np.array([positions[edit.before or ""] for edit in self.removals], int)

    @property
    def whole(self) -> Edits:
        """The removal of every item, or nothing if any is locked."""
        return tuple(self._unlocked) if len(self._unlocked) == len(self.item_ids) else ()

    @cached_property
    def _never_added(self) -> set[int]:
        """Adding a rival from the top K could free its place, and say nothing about the item."""
        pair = self._pair
        theirs = *pair.user.owned, *pair.user.items
        return {pair.item, *theirs, *pair.ranking.leaders[: pair.goal.top_k]}

    def may_add(self, item: int) -> bool:
        return self.is_open and item not in self._never_added

    def violation(self, edits: Sequence[Edit]) -> str | None:
        removals, positions = set(self.removals), self._rules.items.positions
        for edit in edits:
            added = positions.get(edit.after or "")
            is_addition = added is not None and edit == history_addition(edit.after or "")
            if edit not in removals and not (is_addition and self.may_add(added or 0)):
                return f"{edit!r} is not allowed on this history"
        if len(set(map(slot, edits))) < len(edits):
            return "two edits change the same thing"
        if edits and sum(edit.before is not None for edit in edits) == len(self.item_ids) > 0:
            return "the edits empty the history"
        return None
