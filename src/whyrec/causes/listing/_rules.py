"""Constraints applied to a catalogue."""

import re
from functools import cached_property
from typing import Any

import numpy as np

from whyrec.causes._constraints import Constraints, is_locked
from whyrec.core import Kind, spelling
from whyrec.data import Items
from whyrec.text import content_words, is_common_word

_TYPICAL_SHARE = 0.1


class Rules:
    """Replacing words needs a language model, so it is on by default only where one is loaded."""

    def __init__(self, items: Items, constraints: Constraints, replace_by_default: bool) -> None:
        self.items, self.constraints = items, constraints
        self._replace_by_default = replace_by_default
        self.locked_words = {w for text in constraints.locked_words for w in content_words(text)}
        self.max_size = constraints.max_size or 10**9
        self._known_values: dict[str, np.ndarray] = {}
        self._typical: dict[str, Any] = {}

    def allows(self, kind: Kind, field: str) -> bool:
        if is_locked(self.constraints, field):
            return False
        if self.constraints.kinds is None:
            return kind != "replace" or self._replace_by_default
        return kind in self.constraints.kinds

    def allows_new_word(self, word: str, as_advice: bool) -> bool:
        """Advice offers no brand or proper name, unless the constraints allow names."""
        if spelling(word) in self.locked_words:
            return False
        if not as_advice or self.constraints.allow_names:
            return True
        return is_common_word(word) and spelling(word) not in self._brands

    @cached_property
    def _brands(self) -> set[str]:
        brands = self.items.table.get("brand")
        return (
            set()
            if brands is None
            else {spelling(str(brand)) for brand in brands.dropna().unique()}
        )

    def known_values(self, field: str) -> np.ndarray | None:
        """The only values that a number may take, in order, or None if it may take any.

        A whole number may be a code, so it keeps to values that some item has. A rule in
        `constraints.numbers` says that it is a quantity.
        """
        if not self.items.tabular.fields[field].whole or field in self.constraints.numbers:
            return None
        if field not in self._known_values:
            self._known_values[field] = np.unique(self.items.table[field].dropna().astype(float))
        return self._known_values[field]

    def typical(self, field: str) -> Any:
        """A number's median, as a value that some item has, or a day's commonest hours."""
        if field not in self._typical:
            column = self.items.table[field]
            if self.items.tabular.fields[field].kind == "hours":
                self._typical[field] = column.fillna("").mode()[0] or None
            else:
                self._typical[field] = float(column.quantile(0.5, interpolation="lower"))
        return self._typical[field]

    def is_typical(self, item: int, field: str) -> bool:
        """Whether a tenth of the items that share one of this item's categories state `field`."""
        stated = self.items.table[field].notna().to_numpy()
        kinds = self._kinds[item]
        return not kinds or any(stated[self._members[k]].mean() >= _TYPICAL_SHARE for k in kinds)

    @cached_property
    def _kinds(self) -> list[list[str]]:
        table = self.items.table
        column = table.get("categories", table.get("category"))
        labels = [""] * len(table) if column is None else column.fillna("")
        return [
            [kind.strip() for kind in re.split("[,|]", label) if kind.strip()] for label in labels
        ]

    @cached_property
    def _members(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for item, kinds in enumerate(self._kinds):
            for kind in kinds:
                members.setdefault(kind, []).append(item)
        return members
