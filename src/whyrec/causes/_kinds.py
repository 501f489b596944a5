"""What the constraints allow on one pair, and what a set of edits counts as."""

from collections.abc import Mapping

from whyrec.causes._setup import Context
from whyrec.causes.history._kind import AllowedHistory
from whyrec.causes.listing._allowed import AllowedEdits
from whyrec.core import Edits, in_order
from whyrec.ranking import Pair
from whyrec.search import Explainer
from whyrec.wording import cause_of


class Permits:
    """It is worked out anew, as an explainer could alter its own. `traits` is None for others."""

    def __init__(self, context: Context, explainer: Explainer, pair: Pair) -> None:
        self.listing = AllowedEdits(context.rules, pair.item, pair.goal.kind == "enter")
        self.history = AllowedHistory(context.rules, pair, context.model.declares.reads_history)
        self.traits = context.traits(pair.item) if explainer.edits == "traits" else None
        self._may_empty = explainer._may_empty

    def is_whole_history(self, edits: Edits) -> bool:
        return bool(edits) and set(edits) == set(self.history.whole)

    def violation(self, edits: Edits) -> str | None:
        if self._may_empty and self.traits and any(edits == t.edits for t in self.traits.open):
            return None
        if self.traits:
            return self.traits.violation(edits)
        if len(edits) > self.listing.max_size:
            return "there are more edits than max_size"
        if self._may_empty and self.is_whole_history(edits):
            return None
        to_listing = [edit for edit in edits if edit.kind != "history"]
        to_history = [edit for edit in edits if edit.kind == "history"]
        return self.listing.violation(to_listing) or (
            self.history.violation(to_history) if to_history else None
        )

    def causes(self, edits: Edits, titles: Mapping[str, str]) -> tuple[str, ...]:
        if self.traits:
            return tuple(trait.cause for trait in self.traits.among(edits))
        return tuple(cause_of(edit, titles) for edit in in_order(edits))


def violation_of(context: Context, explainer: Explainer, pair: Pair, edits: Edits) -> str | None:
    return Permits(context, explainer, pair).violation(edits)
