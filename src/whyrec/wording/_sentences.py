"""Sentences that fit any kind of cause."""

from whyrec.core import Explanation
from whyrec.wording._phrases import (
    LIST_NAMES,
    Titles,
    capitalised,
    item_name,
    listed,
    place,
    plural,
    those,
)

FILTERED = (
    "the recommender filters this item out, and no edit that was tried lifts the filter."
    " Look at its rules, such as stock, region or a block list"
)

_PROOFS = {
    "smallest": "No smaller set of the allowed edits works.",
    "fewest_removals": "No edit can be dropped, and no smaller set of removals works.",
    "irreducible": "No edit can be dropped.",
}


def proof_sentence(result: Explanation) -> str | None:
    return _PROOFS.get(result.proof or "")


def standing(result: Explanation, title_of: Titles) -> str:
    item = capitalised(item_name(result.item_id, title_of(result.item_id)))
    user = "this visitor" if result.user_id is None else result.user_id
    if result.rank_before is None:
        return f"{item} is not recommended to {user}: it is not listed at all."
    among = f" of {result.candidate_count:,}" if result.candidate_count else ""
    where = f"{place(result.rank_before)}{among}"
    later = " It is held out: they went on to choose it." if result.held_out else ""
    if not result.recommended:
        among = LIST_NAMES[result.candidates]
        return f"{item} is not recommended to {user}: it is {where} in {among}.{later}"
    return f"{item} is {where} for {user} in {LIST_NAMES[result.candidates]}.{_tie(result)}{later}"


def _tie(result: Explanation) -> str:
    if not result.tied_with:
        return ""
    return f" It ties with {plural(result.tied_with, 'other')}, and ties fall in a seeded order."


def plain_reason(result: Explanation, title_of: Titles) -> str:
    causes, without = listed(result.causes), f"without {those(result.size)}"
    if result.recommended:
        return f"Because of {causes}: {without} it is {place_after(result, title_of)}."
    return f"It is held back by {causes}: {without} it would be {place_after(result, title_of)}."


def after_edits(result: Explanation, changes: str) -> str:
    """For edits that are a way to move the item, more than a reason."""
    edits = f"the {'edit' if len(result.edits) == 1 else 'edits'} ({changes})"
    if not result.verified:
        return f"Not verified: after {edits}, the real item is {place(result.rank_after)}."
    if result.rank_after is None:
        return f"It is not listed after {edits}."
    move = "falls" if result.recommended else "rises"
    return f"It {move} to {place(result.rank_after)} after {edits}."


def place_after(result: Explanation, title_of: Titles) -> str:
    """As in "#9", or for a comparison of two items `#9, below "B"`."""
    if result.over is None or result.rank_after is None:
        return place(result.rank_after)
    side = "below" if result.recommended else "above"
    return f"{place(result.rank_after)}, {side} {item_name(result.over, title_of(result.over))}"
