"""The edits that the constraints allow on one item."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from whyrec.explainers._constraints import Constraints, NumberRule, is_locked
from whyrec.explainers._edits import Edit, Kind, number_edit, removal, slot
from whyrec.features import (
    Items,
    TabularField,
    Word,
    content_words,
    is_common_word,
    noun_starts,
    other_hours,
    spelling,
)

_TYPICAL_SHARE = 0.1


class Rules:
    """Constraints applied to a catalogue. Replacements need a language model, so may be off."""

    def __init__(self, items: Items, constraints: Constraints, replace_by_default: bool) -> None:
        self.items, self.constraints = items, constraints
        self._replace_by_default = replace_by_default
        self.locked_words = {w for text in constraints.locked_words for w in content_words(text)}
        self.max_size = constraints.max_size or 10**9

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
        return set() if brands is None else {spelling(str(brand)) for brand in brands.dropna()}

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
        return [[kind.strip() for kind in label.split(",") if kind.strip()] for label in labels]

    @cached_property
    def _members(self) -> dict[str, list[int]]:
        members: dict[str, list[int]] = {}
        for item, kinds in enumerate(self._kinds):
            for kind in kinds:
                members.setdefault(kind, []).append(item)
        return members


class Editable:
    """`as_advice` is set where the goal is to raise the item, which a seller may act on."""

    def __init__(self, rules: Rules, item: int, as_advice: bool) -> None:
        self.rules, self.item, self.as_advice = rules, item, as_advice
        self.listing = rules.items.listing(item)
        self.words: list[Word] = rules.items.words(item)

    @cached_property
    def _free_words(self) -> list[bool]:
        locked = self.rules.locked_words
        if is_locked(self.rules.constraints, "brand"):
            locked = locked | set(content_words(str(self.listing.get("brand") or "")))
        free = [
            w.spelling not in locked and w.spelling.removesuffix("'s") not in locked
            for w in self.words
        ]
        if not self.rules.constraints.nouns_only:
            return free
        nouns = {field: noun_starts(self.listing[field]) for field in self.rules.items.text_fields}
        return [ok and w.start in nouns[w.field] for ok, w in zip(free, self.words, strict=True)]

    def _open_to(self, kind: Kind) -> np.ndarray:
        fields = {field for field in self.rules.items.text_fields if self.rules.allows(kind, field)}
        in_field = np.array([word.field in fields for word in self.words], bool)
        return np.flatnonzero(in_field & np.array(self._free_words, bool))

    @cached_property
    def removable(self) -> np.ndarray:
        return self._open_to("remove")

    @cached_property
    def replaceable(self) -> np.ndarray:
        return self._open_to("replace")

    @cached_property
    def positions(self) -> dict[tuple[str, int | None], int]:
        return {(word.field, word.start): n for n, word in enumerate(self.words)}

    @property
    def max_removals(self) -> int:
        """Emptying an item explains nothing."""
        return min(self.rules.max_size, len(self.words) - 1)

    def removals(self, positions: Sequence[int] | np.ndarray) -> tuple[Edit, ...]:
        return tuple(removal(self.words[n]) for n in positions)

    @cached_property
    def insertions(self) -> list[Edit]:
        """The seller's own words, at the end of the first text field that is open to them."""
        present = {word.spelling for word in self.words} | self.rules.locked_words
        words = [
            w
            for w in dict.fromkeys(self.rules.constraints.insert_words)
            if spelling(w) not in present
        ]
        for field in self.rules.items.text_fields:
            if self.rules.allows("insert", field):
                end = len(self.listing[field])
                return [Edit("insert", field, None, word, end, end) for word in words]
        return []

    @cached_property
    def switches(self) -> dict[str, list[Edit]]:
        """For each category and day, the other legal values."""
        result = {}
        for name, field in self.rules.items.tabular.fields.items():
            kind: Kind = "hours" if field.kind == "hours" else "category"
            if field.kind == kind and self.rules.allows(kind, name):
                before = self.listing[name]
                values = [value for value in self._values(field) if value != before]
                if values:
                    result[name] = [Edit(kind, name, before, value) for value in values]
        return result

    def _values(self, field: TabularField) -> Sequence[str | None]:
        constraints, before = self.rules.constraints, self.listing[field.name]
        if (allowed := constraints.allowed_values.get(field.name)) is not None:
            return [None if field.kind == "hours" and v == "closed" else v for v in allowed]
        if field.kind == "hours":
            return other_hours(before, field.values)
        if self.as_advice and field.name.lower() == "brand" and not constraints.allow_names:
            return []
        unusual = constraints.typical_attributes and before is None
        return [] if unusual and not self.rules.is_typical(self.item, field.name) else field.values

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """For each stated number, the least and greatest value that it may take."""
        result = {}
        for name, value in self.listing.items():
            field = self.rules.items.tabular.fields.get(name)
            if field is None or value is None:
                continue
            if field.kind == "aspect" and self.rules.allows("aspect", name):
                result[name] = 0.0, value
            elif field.kind == "number" and self.rules.allows("number", name):
                low, high = self._range(field, value)
                if low <= high and (low, high) != (value, value):
                    result[name] = low, high
        return result

    def _range(self, field: TabularField, value: float) -> tuple[float, float]:
        rule = self.rules.constraints.numbers.get(field.name, NumberRule())
        shift = rule.max_shift or field.spread
        # Unless told otherwise, stay among values that some item has: no negative price.
        low = max(value - shift, field.low if rule.min is None else rule.min)
        high = min(value + shift, field.high if rule.max is None else rule.max)
        low = max(low, value) if rule.direction == "up" else low
        high = min(high, value) if rule.direction == "down" else high
        return (math.ceil(low), math.floor(high)) if field.whole else (low, high)

    def shift(self, name: str, target: float) -> Edit | None:
        """The edit that takes a number nearest to `target`, rounded to be readable."""
        field, before = self.rules.items.tabular.fields[name], self.listing[name]
        low, high = self.ranges[name]
        digits = 0 if field.whole else max(0, 2 - math.floor(math.log10(field.spread)))
        after = round(min(max(target, low), high), digits)
        after = round(after + 10**-digits * ((after < low) - (after > high)), digits)
        after = min(max(after, low), high)
        return None if after == before else number_edit("number", name, before, after)

    def other_edits(self) -> list[Edit]:
        """Every switch, and each number moved half way and all the way to either end."""
        edits = [edit for options in self.switches.values() for edit in options]
        for name, ends in self.ranges.items():
            targets = [*ends, *((end + self.listing[name]) / 2 for end in ends)]
            edits += filter(None, (self.shift(name, target) for target in targets))
        return list(dict.fromkeys(edits))

    def fits(self, edits: Sequence[Edit]) -> bool:
        """Whether edits that are each allowed may stand together."""
        removed = sum(edit.kind == "remove" for edit in edits)
        distinct = len(set(map(slot, edits))) == len(edits)
        return distinct and len(edits) <= self.rules.max_size and removed < max(len(self.words), 1)

    def violation(self, edits: Sequence[Edit]) -> str | None:
        for edit in edits:
            if not self._is_allowed(edit):
                return f"the edit ({edit}) is not allowed on this item"
        if max(Counter(map(slot, edits)).values(), default=0) > 1:
            return "two edits change the same thing"
        if len(edits) > self.rules.max_size:
            return "there are more edits than max_size"
        return None if self.fits(edits) else "the edits empty the item"

    def _is_allowed(self, edit: Edit) -> bool:
        if edit.kind in ("remove", "replace"):
            n = self.positions.get((edit.field, edit.start))
            if n is None or self.words[n][2:] != (edit.end, edit.before):
                return False
            if edit.kind == "remove":
                return edit.after is None and n in self.removable
            new = edit.after or ""
            is_word = content_words(new) == [spelling(new)] != [self.words[n].spelling]
            return (
                n in self.replaceable
                and is_word
                and self.rules.allows_new_word(new, self.as_advice)
            )
        if edit.kind in ("number", "aspect"):
            low, high = self.ranges.get(edit.field, (1, 0))
            return low <= float(edit.after or "nan") <= high
        return edit in (
            self.insertions if edit.kind == "insert" else self.switches.get(edit.field, [])
        )
