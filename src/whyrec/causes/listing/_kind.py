"""The listing as a kind of cause: its traits or, for most methods, its single words and values.

What needs the text's words is loaded `lazily`, on first use. So a recommender
that reads only ids never waits for a tokeniser.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from whyrec import causes as lazily
from whyrec.causes._evidence import Evidence, Verdict
from whyrec.causes._influences import CauseInfluence
from whyrec.causes._kind import Kind
from whyrec.causes._setup import Setup
from whyrec.causes.listing._editing import apply_edits, changed_fields
from whyrec.causes.listing._probe import reads_listing, usual_values
from whyrec.core import LISTING_KINDS, Cause, Edit, Edits, Explanation, in_order, listing_edits
from whyrec.data import Items
from whyrec.ranking import Model, Request, User
from whyrec.wording import cause_of, listing_changes, other_traits, traits_reason

# Each word is a thing to try, and each try scores the whole text.
ITEM_WORDS = 20_000
# Each try encodes its whole sentence again.
SENTENCE_WORDS = 1000
# Each trait costs an encoding of its sentences.
_MOST_INFLUENCES = 300


def listing_too_long(setup: Setup, item: int) -> str | None:
    words, longest = setup.items.word_counts(item)
    if words > ITEM_WORDS:
        return f"the item has {words:,} words, past the limit of {ITEM_WORDS:,}. Shorten its text"
    if longest > SENTENCE_WORDS and setup.model.vectors is not None:
        return (
            f"the item has a sentence of {longest:,} words, past the limit of {SENTENCE_WORDS:,}."
            " Part it with full stops or line breaks"
        )
    return None


class ListingKind(Kind):
    name, subject, edit_kinds = "traits", "its listing", LISTING_KINDS
    method = ("traits", {})

    @classmethod
    def covers(cls, scope: str) -> bool:
        return scope in ("traits", "listing", "removals", "aspects")

    @classmethod
    def label(cls) -> str:
        return "trait"

    @classmethod
    def part(cls) -> str:
        return "listing"

    @property
    def _by_trait(self) -> bool:
        return self.scope == "traits"

    @cached_property
    def _allowed(self) -> "lazily.AllowedEdits":
        """It is worked out anew, as an explainer could alter its own."""
        return lazily.AllowedEdits(self.setup.rules, self.pair.item, self.pair.goal.kind == "enter")

    @property
    def _traits(self) -> "lazily.ItemTraits":
        return self.setup.traits(self.pair.item)

    @property
    def causes(self) -> Sequence[Cause]:
        usual = usual_values(self.model, self.pair)
        return [trait for trait in self._traits.open if trait.edits[0].field not in usual]

    def apply(self, request: Request, edits: Edits) -> Request:
        changes = changed_fields(self.model.items, self.pair.item, edits)
        return request._replace(changes={**request.changes, **changes})

    def among(self, edits: Edits) -> list[Cause]:
        return list(self._traits.among(edits))

    def names(self, edits: Edits) -> tuple[str, ...]:
        return super().names(edits) if self._by_trait else tuple(map(cause_of, in_order(edits)))

    def violation(self, edits: Edits) -> str | None:
        if not self._by_trait:
            return self._allowed.violation(edits)
        is_one_trait = self.may_empty and any(edits == trait.edits for trait in self.causes)
        return None if is_one_trait else self._traits.violation(edits)

    @classmethod
    def why_unfit(cls, model: Model, scope: str) -> str | None:
        if scope == "removals" and not model.items.text_fields:
            return "removes words, and this experiment has no text. Use another method."
        return None

    @classmethod
    def why_skipped(cls, model: Model, scope: str) -> str | None:
        if scope != "aspects" and not model.declares.reads_listing:
            return f"edits the listing, which {model.name} does not read."
        return cls.why_unfit(model, scope)

    def too_large(self) -> str | None:
        is_read = self.model.declares.reads_listing
        return listing_too_long(self.setup, self.pair.item) if is_read else None

    def obstacle(self) -> str | None:
        if (too_large := self.too_large()) or self.scope == "aspects" or self.may_empty:
            return too_large
        allowed = self.setup.allowed(self.pair.item, self.pair.goal.kind == "enter")
        if self._by_trait:
            return lazily.traits_obstacle(self.setup, self.pair, allowed)
        return lazily.listing_obstacle(self.setup, self.pair, allowed, self.scope == "removals")

    def diagnose(self, evidence: Evidence) -> str | None:
        if not evidence.shows_no_effect(self.pair):
            return None
        return lazily.why_no_effect(self.setup, reads_listing(self.model, self.pair))

    def works_on_stored(self, edits: Edits) -> bool | None:
        if self.model.vectors is None or any(edit.kind == "insert" for edit in edits):
            return None
        return bool(lazily.stored_gaps(self.setup, self.pair, self._allowed, [edits])[0] < 0)

    def findings(self, verdict: Verdict) -> dict[str, Any]:
        if not (edits := listing_edits(verdict.edits)):
            return {}
        listing = apply_edits(self.model.items, self.pair.item, edits).items()
        return {"edited_item": {f: v for f, v in listing if v is not None or f[:7] != "aspect."}}

    def proof(self, verdict: Verdict) -> str | None:
        if self._by_trait:
            return super().proof(verdict)
        allowed, edits, offers = self._allowed, verdict.edits, verdict.evidence.offers
        if len(edits) == 1:
            return "smallest"

        def all_fail(pool: Sequence[Edit], sizes: Iterable[int] = range(1, len(edits))) -> bool:
            return verdict.all_fail(list(zip(pool)), sizes, allowed.fits)

        removals = allowed.removals(allowed.removable)
        # A number can take values that were never tried.
        if not allowed.ranges and offers.keys() >= set(allowed.replaceable.tolist()):
            new_words = [edit for offer in offers.values() for edit, _ in offer]
            if all_fail([*removals, *allowed.other_edits(), *allowed.insertions, *new_words]):
                return "smallest"
        if not all_fail(edits, [len(edits) - 1]):
            return None
        return "fewest_removals" if removals and all_fail(removals) else "irreducible"

    def untested(self) -> str | None:
        if self.model.declares.reads_listing and len(self.model.items.table.columns) > 1:
            return None
        return getattr(self.model.recommender, "listing_untested", None) or (
            "Its listing plays no part: the recommender reads only its id."
        )

    def is_read(self) -> bool:
        """A filter would hide that it is."""
        is_hidden = self.pair.is_masked and not self.model.stages
        return is_hidden or reads_listing(self.model, self.pair)

    def unread(self) -> str:
        # A rank can stay as it is though a score moves.
        return (
            ""
            if self.model.stages
            else "Its listing plays no part: changing it leaves the score as it is."
        )

    def influences(self, result: Explanation) -> list[CauseInfluence]:
        return self.measure(self.causes[:_MOST_INFLUENCES])

    def last_resorts(self) -> list[Edits]:
        """The methods must leave a listing a word. To a person, its only one is a reason too."""
        return [trait.edits for trait in self._traits.open if not self._traits.fit([trait])]

    def no_reason(self, result: Explanation) -> str:
        if result.recommended:
            return super().no_reason(result)
        return "No loss of a trait was found that brings it in."

    def notes(self) -> list[str]:
        pair, notes = self.pair, []
        if len(self.causes) > _MOST_INFLUENCES:
            notes.append(f"Only its first {_MOST_INFLUENCES} traits have their influence measured.")
        if pair.goal.kind == "enter" and not (pair.is_owned or pair.is_masked or self.model.stages):
            notes += lazily.what_it_lacks(self.setup, pair, self.measure)
        return notes

    @classmethod
    def reason(cls, result: Explanation, items: Items, user: User | None) -> str | None:
        return traits_reason(result, items.title_of) if result.method == "traits" else None

    @classmethod
    def alternatives(cls, result: Explanation) -> list[str] | None:
        return other_traits(result) if result.method == "traits" else None

    @classmethod
    def changes(cls, edits: Edits, result: Explanation, items: Items) -> str:
        return listing_changes(edits, result._listing)

    @classmethod
    def what_if(cls, edits: Edits, result: Explanation) -> dict[str, Any]:
        return {"without": list(result.causes)} if result.method == "traits" else {}
