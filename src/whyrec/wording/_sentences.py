"""An explanation in sentences."""

from typing import TYPE_CHECKING

from whyrec.wording._listing import trait_clauses
from whyrec.wording._phrases import (
    LIST_NAMES,
    capitalised,
    describe_all,
    item_name,
    item_names,
    place,
    plural,
    those,
)

if TYPE_CHECKING:
    from whyrec.core import Edits, Explanation

_PROOFS = {
    "smallest": "No smaller set of the allowed edits works.",
    "fewest_removals": "No edit can be dropped, and no smaller set of removals works.",
    "irreducible": "No edit can be dropped.",
}


def sentence(result: "Explanation") -> str:
    parts = [standing(result), outcome(result), *asides(result)]
    return " ".join(filter(None, [*parts, result.stand_in, result._as_of]))


def asides(result: "Explanation") -> list[str]:
    """The sufficient set, the nearest miss and the alternatives."""
    parts = []
    if result.nearest:
        had = _had(result, result.nearest)
        parts.append(f"At best it would be {place(result.nearest_rank)}, if they had {had}.")
    # A long list of items that would be enough tells a reader nothing.
    if 0 < len(result.sufficient) <= 2:
        enough = item_names(result.sufficient, result._titles)
        # Of an item that is no cause, "alone" would read as a second reason.
        is_cause = {*result.sufficient} <= {edit.before for edit in result.edits}
        subject = f"{capitalised(enough)} alone" if is_cause else f"A history of just {enough}"
        parts.append(f"{subject} would keep it in the top {result.top_k}.")
    if result.method == "traits":
        # Longer sets mostly differ by one trait, and would bury the answer.
        others = zip(result.alternative_causes, result.alternatives, strict=True)
        return parts + [f"Or because {trait_clauses(*one)}." for one in others if len(one[0]) < 3]
    described = (describe_all(e, result._listing, result._titles) for e in result.alternatives)
    return parts + [f"Or: {edits}." for edits in described]


def proof_sentence(result: "Explanation") -> str | None:
    return _PROOFS.get(result.proof or "")


def standing(result: "Explanation") -> str:
    item = capitalised(item_name(result.item_id, result._titles.get(result.item_id)))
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


def _tie(result: "Explanation") -> str:
    if not result.tied_with:
        return ""
    return f" It ties with {plural(result.tied_with, 'other')}, and ties fall in a seeded order."


def outcome(result: "Explanation") -> str:
    if not result.found:
        return f"No explanation: {result.reason}."
    if all(edit.kind == "history" for edit in result.edits):
        return _about_history(result)
    if result.method == "traits":
        return _about_traits(result)
    changes = describe_all(result.edits, result._listing, result._titles)
    changes = f"the edit{'s' * (len(result.edits) > 1)} ({changes})"
    if not result.verified:
        return f"Not verified: after {changes}, the real item is {place(result.rank_after)}."
    if result.rank_after is None:
        return f"It is not listed after {changes}."
    move = "falls" if result.recommended else "rises"
    return f"It {move} to {place(result.rank_after)} after {changes}."


def _about_traits(result: "Explanation") -> str:
    clauses, rank = trait_clauses(result.causes, result.edits), place(result.rank_after)
    if not result.verified:
        return f"Not verified: {clauses}, but without {those(result.size)} the real item is {rank}."
    if result.recommended:
        return f"Because {clauses}: without {those(result.size)} it is {rank}."
    return f"It is held back because {clauses}: without {those(result.size)} it would be {rank}."


def _about_history(result: "Explanation") -> str:
    removed = [edit.before for edit in result.edits if edit.before]
    if not result.recommended or len(removed) < len(result.edits):
        return f"It would be {place(result.rank_after)} if they had {_had(result, result.edits)}."
    then = "all items tie" if result.all_tie else f"it is {place(result.rank_after)}"
    reason = f"{_choices(result, removed)}: without {those(len(removed))} {then}."
    if len(removed) == 1:
        return reason
    if result.whole_history:
        return f"{reason} That is their whole history."
    # A removed item may come back as a rival and take the last place, so the ranks are read.
    ranks = [influence.rank_without for influence in result.influences]
    all_stay = bool(ranks) and all(rank is not None and rank <= result.top_k for rank in ranks)
    return f"{reason} No single one does that." if all_stay else reason


def _choices(result: "Explanation", removed: list[str]) -> str:
    """What the removed items do: lift the item, or only hold its rivals back."""
    lifting = [item_id for item_id in removed if item_id not in result.holding_back]
    if not result.holding_back:
        return f"Because they chose {item_names(lifting, result._titles)}"
    holders = item_names(result.holding_back, result._titles)
    rivals = item_names(result.held_back, result._titles, most=2)
    if not lifting:
        return f"Their choice of {holders} does not lift it, but holds back {rivals}"
    chosen = item_names(lifting, result._titles)
    return f"Because they chose {chosen}, and their choice of {holders} holds back {rivals}"


def _had(result: "Explanation", edits: "Edits") -> str:
    removed = [edit.before for edit in edits if edit.before]
    added = [edit.after for edit in edits if edit.after]
    had = [f"not chosen {item_names(removed, result._titles)}"] if removed else []
    had += [f"also chosen {item_names(added, result._titles)}"] if added else []
    return ", and had ".join(had)
