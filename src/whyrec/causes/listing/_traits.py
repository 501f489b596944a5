"""An item's traits, and the edits that make each of them absent."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from whyrec.causes._constraints import NumberRule
from whyrec.causes.listing._allowed import AllowedEdits
from whyrec.causes.listing._rules import ListingRules
from whyrec.core import Edit, Trait, edits_of, number_edit
from whyrec.data import TabularField, labels_in
from whyrec.text import Terms, content_words
from whyrec.wording import cause_of


class ItemTraits:
    """`open` are those that the constraints allow to be wholly absent. `locked` are the others."""

    def __init__(
        self,
        rules: ListingRules,
        item: int,
        takes_unstated: Callable[[str], bool],
        rival: int | None,
    ) -> None:
        self._rules, self._item, self._takes_unstated = rules, item, takes_unstated
        self._allowed = AllowedEdits(rules, item, as_advice=False)
        self.word_count = len(self._allowed.words)
        traits = [trait for trait in self._all() if rival is None or not self._has(rival, trait)]
        self.open = tuple(trait for trait in traits if self._is_open(trait))
        self.locked = len(traits) - len(self.open)
        self._word_counts = {
            trait: sum(len(self._allowed.covered(e)) for e in trait.edits if e.kind == "remove")
            for trait in self.open
        }

    def _all(self) -> Iterator[Trait]:
        items, listing = self._rules.items, self._allowed.listing
        values = [e for field in items.tabular.fields.values() for e in self._absences(field)]
        brand = next((edit for edit in values if edit.field == "brand"), None)
        brand_key = Terms.key_of(brand.before or "") if brand else None
        in_text: list[Edit] = []
        for term in items.terms_of(self._item) if self._allowed.words else ():
            edits = [Edit("remove", f, listing[f][a:b], None, a, b) for f, a, b in term.occurrences]
            if term.key == brand_key:
                in_text = edits
            else:
                yield Trait(term.text, tuple(edits))
        for edit in values:
            yield Trait(cause_of(edit), (edit, *in_text) if edit is brand else (edit,))

    def _absences(self, field: TabularField) -> list[Edit]:
        """A category is then not stated. A number or a day has the catalogue's typical value."""
        name, value = field.name, self._allowed.listing[field.name]
        if field.kind == "labels":
            return [Edit("label", name, label, None) for label in labels_in(value)]
        if field.kind == "category":
            return [] if value is None else [Edit("category", name, value, None)]
        typical = self._rules.items.typical(name)
        if field.kind == "hours":
            return [] if value == typical else [Edit("hours", name, value, typical)]
        if field.kind != "number" or value in (None, typical):
            return []
        return [number_edit("number", name, value, typical)]

    def _has(self, other: int, trait: Trait) -> bool:
        """It has a number too if its own is at least as far from the typical one."""
        items, edit = self._rules.items, trait.edits[0]
        listing = items.listing(other)
        if edit.kind == "remove":
            text = " ".join(listing[field] or "" for field in items.text_fields)
            return set(content_words(edit.before or "")) <= set(content_words(text))
        if (theirs := listing[edit.field]) is None:
            return False
        if edit.kind == "number":
            own, typical = float(edit.before or 0), float(edit.after or 0)
            return bool((theirs - own) * (own - typical) >= 0)
        return edit.before in labels_in(theirs) if edit.kind == "label" else edit.before == theirs

    def _is_open(self, trait: Trait) -> bool:
        words = [n for e in trait.edits if e.kind == "remove" for n in self._allowed.covered(e)]
        is_noun = not words or not self._removable.isdisjoint(words)
        return is_noun and all(map(self._is_allowed, trait.edits))

    @cached_property
    def _removable(self) -> set[int]:
        return set(self._allowed.removable.tolist())

    def _is_allowed(self, edit: Edit) -> bool:
        constraints = self._rules.constraints
        if not self._allowed.allows(edit.kind, edit.field):
            return False
        if edit.kind == "remove":
            return not any(map(self._allowed.is_locked_word, content_words(edit.before or "")))
        if edit.kind == "number":
            rule = constraints.numbers.get(edit.field, NumberRule())
            return rule.permits(float(edit.before or 0), float(edit.after or 0))
        if edit.kind == "category" and not self._takes_unstated(edit.field):
            return False
        if edit.kind == "label" or (values := constraints.allowed_values.get(edit.field)) is None:
            return True
        return edit.kind == "hours" and (edit.after or "closed") in values

    def fit(self, traits: Sequence[Trait]) -> bool:
        """Whether the traits may be absent together. Emptying an item explains nothing."""
        removed = sum(map(self._word_counts.__getitem__, traits))
        return len(traits) <= self._rules.max_size and removed < max(len(self._allowed.words), 1)

    def among(self, edits: Sequence[Edit]) -> list[Trait]:
        """The open traits that the edits touch, in the edits' order."""
        return list(dict.fromkeys(self._owners[edit] for edit in edits if edit in self._owners))

    @cached_property
    def _owners(self) -> dict[Edit, Trait]:
        return {edit: trait for trait in self.open for edit in trait.edits}

    def violation(self, edits: Sequence[Edit]) -> str | None:
        traits = self.among(edits)
        if len(set(edits)) < len(edits) or set(edits) != set(edits_of(traits)):
            return "the edits are not whole traits that the constraints allow"
        if len(traits) > self._rules.max_size:
            return "there are more traits than max_size"
        return None if self.fit(traits) else "the edits empty the item"
