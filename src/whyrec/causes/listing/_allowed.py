"""The edits that the constraints allow on one item."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from whyrec.causes._constraints import NumberRule, is_locked
from whyrec.causes.listing._editing import removal
from whyrec.causes.listing._rules import ListingRules
from whyrec.core import Edit, number_edit, slot, spelling
from whyrec.data import TabularField, Word, labels_in, other_hours
from whyrec.text import content_words, noun_starts

_FEW_VALUES = 12


class AllowedEdits:
    """The edits that the constraints allow on one item's listing. Get it from `Case.allowed`.

    Attributes:
        listing: The item, as field to value.
        words: Its content words, each with `field`, `start`, `end` and `text`.
        fields: Its categories, days and numbers by name. A number has a `spread`.

    Examples:
        >>> [word.text for word in case.allowed.words]
        ['Enamel', 'bread', 'bin']
        >>> print(*case.allowed.removals([0, 2]))
        remove "Enamel" remove "bin"
        >>> case.allowed.fits(case.allowed.removals([0, 1, 2]))
        False
    """

    def __init__(self, rules: ListingRules, item: int, as_advice: bool) -> None:
        # An edit that raises the item is advice, which a seller may act on.
        self._rules, self._item, self._as_advice = rules, item, as_advice
        self.fields = rules.items.tabular.fields
        self.listing = rules.items.listing(item)
        self.words: list[Word] = rules.items.words(item)

    @cached_property
    def _locked_words(self) -> set[str]:
        if not is_locked(self._rules.constraints, "brand"):
            return self._rules.locked_words
        return self._rules.locked_words | set(content_words(str(self.listing.get("brand") or "")))

    def is_locked_word(self, word: str) -> bool:
        """Whether the constraints keep `word` in the text."""
        return not self._locked_words.isdisjoint(
            (spelling(word), spelling(word).removesuffix("'s"))
        )

    @cached_property
    def _free_words(self) -> list[bool]:
        free = [not (self._locked_words and self.is_locked_word(w.text)) for w in self.words]
        if not self._rules.constraints.nouns_only:
            return free
        nouns = {field: noun_starts(self.listing[field]) for field in self._rules.items.text_fields}
        return [ok and w.start in nouns[w.field] for ok, w in zip(free, self.words, strict=True)]

    def allows(self, kind: str, field: str) -> bool:
        """Whether the constraints allow that `kind` of edit on the `field`."""
        return (
            self._rules.allows(kind, field)
            and (self._item, field) not in self._rules.items.read_only
        )

    def allows_new_word(self, word: str) -> bool:
        """Whether `word` may replace another."""
        return self._rules.allows_new_word(word, self._as_advice)

    def _open_to(self, kind: str) -> np.ndarray:
        fields = {field for field in self._rules.items.text_fields if self.allows(kind, field)}
        in_field = np.array([word.field in fields for word in self.words], bool)
        return np.flatnonzero(in_field & np.array(self._free_words, bool))

    @cached_property
    def removable(self) -> np.ndarray:
        """The positions in `words` of those that may be removed."""
        return self._open_to("remove")

    @cached_property
    def replaceable(self) -> np.ndarray:
        """The positions in `words` of those that may be replaced."""
        return self._open_to("replace")

    def covered(self, edit: Edit) -> range:
        """The positions in `words` of those that lie within the span of `edit`."""
        starts, first = self._starts.get(edit.field, ([], 0))
        return range(
            first + bisect_left(starts, edit.start or 0), first + bisect_left(starts, edit.end or 0)
        )

    @cached_property
    def _starts(self) -> dict[str, tuple[list[int], int]]:
        starts: dict[str, tuple[list[int], int]] = {}
        for n, word in enumerate(self.words):
            starts.setdefault(word.field, ([], n))[0].append(word.start)
        return starts

    @cached_property
    def positions(self) -> dict[tuple[str, int | None], int]:
        """Each word's position in `words`, by its field and start."""
        return {(word.field, word.start): n for n, word in enumerate(self.words)}

    @property
    def max_size(self) -> int:
        """The most edits in one explanation."""
        return self._rules.max_size

    @property
    def max_removals(self) -> int:
        """The most words that may go. Emptying an item explains nothing."""
        return min(self._rules.max_size, len(self.words) - 1)

    def removals(self, positions: Sequence[int] | np.ndarray) -> tuple[Edit, ...]:
        """The edits that remove the words at those `positions`."""
        return tuple(removal(self.words[n]) for n in positions)

    @cached_property
    def insertions(self) -> list[Edit]:
        """The seller's own words, at the end of the first text field that is open to them."""
        return self.inserting(self._rules.constraints.insert_words)

    def inserting(self, words: Sequence[str]) -> list[Edit]:
        """As `insertions`, for any `words`. The verifier accepts only the seller's own."""
        present, locked = {word.spelling for word in self.words}, self._rules.locked_words

        def is_new(word: str) -> bool:
            # A listing holds "eco-friendly" as two words.
            parts = set(content_words(word)) or {spelling(word)}
            return not parts <= present and locked.isdisjoint({*parts, spelling(word)})

        words = list(filter(is_new, dict.fromkeys(words)))
        for field in self._rules.items.text_fields:
            if self.allows("insert", field):
                end = len(self.listing[field])
                return [Edit("insert", field, None, word, end, end) for word in words]
        return []

    @cached_property
    def switches(self) -> dict[str, list[Edit]]:
        """For each category and day, the other legal values. For labels, each drop and addition."""
        result = {}
        for name, field in self.fields.items():
            if field.kind == "labels" and (edits := self._label_edits(field)):
                result[name] = edits
            kind: str = "hours" if field.kind == "hours" else "category"
            if field.kind == kind and self._rules.allows(kind, name):
                before = self.listing[name]
                values = [value for value in self._values(field) if value != before]
                if values:
                    result[name] = [Edit(kind, name, before, value) for value in values]
        return result

    def _label_edits(self, field: TabularField) -> list[Edit]:
        if not self.allows("label", field.name):
            return []
        own = labels_in(self.listing[field.name])
        others = self._rules.constraints.allowed_values.get(field.name, field.values)
        dropped = [Edit("label", field.name, label, None) for label in own]
        return dropped + [Edit("label", field.name, None, new) for new in others if new not in own]

    def _values(self, field: TabularField) -> Sequence[str | None]:
        constraints, before = self._rules.constraints, self.listing[field.name]
        if (allowed := constraints.allowed_values.get(field.name)) is not None:
            return [None if field.kind == "hours" and v == "closed" else v for v in allowed]
        if field.kind == "hours":
            return other_hours(before, field.values)
        if self._as_advice and field.name.lower() == "brand" and not constraints.allow_names:
            return []
        unusual = constraints.typical_attributes and before is None
        if unusual and not self._rules.is_typical(self._item, field.name):
            return []
        # A badge that items either have or lack can only be taken away.
        if field.values == (before,) and self._rules.items.table[field.name].hasnans:
            return [None]
        return field.values

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """For each stated number, the least and greatest value that it may take."""
        result = {}
        for name, value in self.listing.items():
            field = self.fields.get(name)
            if field is None or value is None:
                continue
            if field.kind == "aspect" and self._rules.allows("aspect", name):
                result[name] = 0.0, value
            elif field.kind == "number" and self._rules.allows("number", name):
                low, high = self._range(field, value)
                if low <= high and (low, high) != (value, value):
                    result[name] = low, high
        return result

    def _range(self, field: TabularField, value: float) -> tuple[float, float]:
        rule = self._rules.constraints.numbers.get(field.name, NumberRule())
        shift = rule.max_shift or field.spread
        # Unless told otherwise, stay among values that some item has: no negative price.
        low = max(value - shift, field.low if rule.min is None else rule.min)
        high = min(value + shift, field.high if rule.max is None else rule.max)
        low = max(low, value) if rule.direction == "up" else low
        high = min(high, value) if rule.direction == "down" else high
        if (known := self._rules.known_values(field.name)) is not None:
            # The next value on each side is in reach, however far, or a lone code could not move.
            first, at = known.searchsorted([low, value]).tolist()
            last = int(known.searchsorted(high, "right")) - 1
            ends = min(first, max(at - 1, 0)), max(last, min(at + 1, len(known) - 1))
            return float(known[ends[0]]), float(known[ends[1]])
        return (math.ceil(low), math.floor(high)) if field.whole else (low, high)

    def shift(self, name: str, target: float) -> Edit | None:
        """The edit that takes the number `name` nearest to `target`, rounded to be readable."""
        field, before = self.fields[name], self.listing[name]
        low, high = self.ranges[name]
        digits = 0 if field.whole else max(0, 2 - math.floor(math.log10(field.spread)))
        after = round(min(max(float(target), low), high), digits)
        after = round(after + 10**-digits * ((after < low) - (after > high)), digits)
        after = min(max(after, low), high)
        if (known := self._rules.known_values(name)) is not None:
            after = known[np.abs(known - after).argmin()]
        return None if after == before else number_edit("number", name, before, after)

    def other_edits(self) -> list[Edit]:
        """Every switch, and each number moved half way and all the way to either end."""
        edits = [edit for options in self.switches.values() for edit in options]
        for name, ends in self.ranges.items():
            targets = [*ends, *((end + self.listing[name]) / 2 for end in ends)]
            if (known := self._rules.known_values(name)) is not None:
                # A code's effect has no direction, so a few values are all offered.
                within = known[(ends[0] <= known) & (known <= ends[1])]
                targets += within.tolist() if len(within) <= _FEW_VALUES else []
            edits += filter(None, (self.shift(name, target) for target in targets))
        return list(dict.fromkeys(edits))

    def fits(self, edits: Sequence[Edit]) -> bool:
        """Whether `edits` that are each allowed may stand together."""
        removed = sum(map(self._words_removed, edits))
        distinct = len(set(map(slot, edits))) == len(edits)
        return distinct and len(edits) <= self._rules.max_size and removed < max(len(self.words), 1)

    def _words_removed(self, edit: Edit) -> int:
        return len(self.covered(edit)) if edit.kind == "remove" else 0

    def fitting(self, chosen: Sequence[Edit], edits: Iterable[Edit]) -> list[Edit]:
        """Those of the `edits` that each fit beside all of `chosen`."""
        if len(chosen) >= self._rules.max_size or not self.fits(chosen):
            return []
        taken = set(map(slot, chosen))
        room = max(len(self.words), 1) - sum(map(self._words_removed, chosen))
        return [e for e in edits if slot(e) not in taken and self._words_removed(e) < room]

    def violation(self, edits: Sequence[Edit]) -> str | None:
        """Why the `edits` are not allowed, if they are not."""
        for edit in edits:
            if not self._is_allowed(edit):
                return f"{edit!r} is not allowed on this item"
        if max(Counter(map(slot, edits)).values(), default=0) > 1:
            return "two edits change the same thing"
        if len(edits) > self._rules.max_size:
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
            return n in self.replaceable and is_word and self.allows_new_word(new)
        if edit.kind in ("number", "aspect"):
            return edit.field in self.ranges and self._is_allowed_shift(edit)
        return edit in (
            self.insertions if edit.kind == "insert" else self.switches.get(edit.field, [])
        )

    def _is_allowed_shift(self, edit: Edit) -> bool:
        field, (low, high) = self.fields[edit.field], self.ranges[edit.field]
        try:
            before, after = float(edit.before or "nan"), float(edit.after or "nan")
        except ValueError:
            return False
        known = self._rules.known_values(edit.field)
        return (
            (edit.kind, edit.start, edit.end) == (field.kind, None, None)
            and math.isclose(before, self.listing[edit.field], rel_tol=1e-6)
            and low <= after <= high
            and (after.is_integer() or not field.whole)
            and (known is None or after in known)
        )
