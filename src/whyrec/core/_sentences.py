"""An explanation in sentences."""

from typing import TYPE_CHECKING

from whyrec.core._phrases import (
    LIST_NAMES,
    capitalised,
    describe_all,
    item_name,
    item_names,
    those,
)
from whyrec.core._trait_phrases import trait_clauses

if TYPE_CHECKING:
    from whyrec.core._edits import Edits
    from whyrec.core._explanation import Explanation

_PROOFS = {
    "smallest": "No smaller set of the allowed edits works.",
    "fewest_removals": "No edit can be dropped, and no smaller set of removals works.",
    "irreducible": "No edit can be dropped.",
}


def sentence(result: "Explanation") -> str:
    parts = [standing(result), outcome(result), *asides(result)]
    return " ".join(filter(None, [*parts, result.stand_in, result._as_of]))


def asides(result: "Explanation") -> list[str]:
    """The sufficient set and the alternatives."""
    parts = []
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
    if result.excluded:
        return f"{item} is not recommended to {user}."
    among = f" of {result.candidate_count:,}" if result.candidate_count else ""
    place = f"#{result.rank_before:,}{among}"
    where = LIST_NAMES[result.candidates]
    later = " It is held out: they went on to choose it." if result.held_out else ""
    if result.recommended:
        return f"{item} is {place} for {user} in {where}.{later}"
    return f"{item} is not recommended to {user}: it is {place} in {where}.{later}"


def outcome(result: "Explanation") -> str:
    if not result.found:
        return f"No explanation: {result.reason}."
    if all(edit.kind == "history" for edit in result.edits):
        return _about_history(result, result.edits)
    if result.method == "traits":
        return _about_traits(result)
    changes = describe_all(result.edits, result._listing, result._titles)
    changes = f"the edit{'s' * (len(result.edits) > 1)} ({changes})"
    if not result.verified:
        return f"Not verified: after {changes}, the real item is #{result.rank_after:,}."
    move = "falls" if result.recommended else "rises"
    return f"It {move} to #{result.rank_after:,} after {changes}."


def _about_traits(result: "Explanation") -> str:
    clauses, rank = trait_clauses(result.causes, result.edits), f"#{result.rank_after:,}"
    if not result.verified:
        return f"Not verified: {clauses}, but without {those(result.size)} the real item is {rank}."
    if result.recommended:
        return f"Because {clauses}: without {those(result.size)} it is {rank}."
    return f"It is held back because {clauses}: without {those(result.size)} it would be {rank}."


def _about_history(result: "Explanation", edits: "Edits") -> str:
    removed = [edit.before for edit in edits if edit.before]
    added = [edit.after for edit in edits if edit.after]
    rank = f"#{result.rank_after:,}"
    if result.recommended and not added:
        proven = "No single one does that." if len(removed) == 2 else "No fewer would do."
        fewest = f" {proven}" if result.proof == "smallest" and len(removed) > 1 else ""
        chosen = item_names(removed, result._titles)
        return f"Because they chose {chosen}: without {those(len(removed))} it is {rank}.{fewest}"
    had = [f"not chosen {item_names(removed, result._titles)}"] if removed else []
    had += [f"also chosen {item_names(added, result._titles)}"] if added else []
    return f"It would be {rank} if they had {', and had '.join(had)}."
