"""Sentences about a user's history."""

from collections.abc import Callable

from whyrec.core import Edits, Explanation
from whyrec.wording._deeds import Deeds, what_they_did
from whyrec.wording._phrases import Titles, capitalised, item_names, place, those
from whyrec.wording._sentences import place_after

# What the user did with an item, or would have done with one that is added.
DeedsOf = Callable[[str], Deeds]


def history_reason(result: Explanation, title_of: Titles, deeds_of: DeedsOf) -> str:
    removed = [edit.before for edit in result.edits if edit.before]
    if not result.recommended or len(removed) < len(result.edits):
        had = _had(result.edits, title_of, deeds_of)
        return f"It would be {place_after(result, title_of)} if they had {had}."
    then = "all items tie" if result.all_tie else f"it is {place_after(result, title_of)}"
    reason = (
        f"{_choices(result, removed, title_of, deeds_of)}: without {those(len(removed))} {then}."
    )
    if result.whole_history and len(removed) > 1:
        return f"{reason} That is their whole history."
    return reason


def _choices(result: Explanation, removed: list[str], title_of: Titles, deeds_of: DeedsOf) -> str:
    """What the removed items do: lift the item, or only hold its rivals back."""
    lifting = {one: deeds_of(one) for one in removed if one not in result.holding_back}
    if not result.holding_back:
        return f"Because they {what_they_did(lifting, title_of)}"
    holding = what_they_did({one: deeds_of(one) for one in result.holding_back}, title_of)
    rivals = item_names(result.held_back, title_of, most=2)
    if not lifting:
        return f"They {holding}, which does not lift it, but holds back {rivals}"
    did = what_they_did(lifting, title_of)
    return f"Because they {did}, and because they {holding}, which holds back {rivals}"


def _had(edits: Edits, title_of: Titles, deeds_of: DeedsOf) -> str:
    removed = {edit.before: deeds_of(edit.before) for edit in edits if edit.before}
    added = {edit.after: deeds_of(edit.after) for edit in edits if edit.after}
    had = [f"not {what_they_did(removed, title_of, participle=True)}"] if removed else []
    had += [f"also {what_they_did(added, title_of, participle=True)}"] if added else []
    return ", and had ".join(had)


def history_asides(result: Explanation, title_of: Titles, deeds_of: DeedsOf) -> list[str]:
    """That no single item is the reason, and what is enough. For a why-not, the nearest miss."""
    if result.nearest:
        had = _had(result.nearest, title_of, deeds_of)
        # Only a tie can put it in the top K by edits that are not verified.
        is_tied = result.nearest_rank is not None and result.nearest_rank <= result.top_k
        best = (
            f"tie for a place in the top {result.top_k}"
            if is_tied
            else f"be {place(result.nearest_rank)}"
        )
        return [f"At best it would {best}, if they had {had}."]
    # A removed item may come back as a rival and take the last place, so the ranks are read.
    ranks = [influence.rank_without for influence in result.influences]
    all_stay = bool(ranks) and all(rank is not None and rank <= result.top_k for rank in ranks)
    is_shared = result.recommended and result.size > 1 and all_stay and not result.whole_history
    return ["Without just one of them it stays."] * is_shared + _enough(result, title_of)


def _enough(result: Explanation, title_of: Titles) -> list[str]:
    # A long list of items that would be enough tells a reader nothing.
    if not 0 < len(result.sufficient) <= 2:
        return []
    enough = item_names(result.sufficient, title_of)
    # Of an item that is no cause, "alone" would read as a second reason.
    is_cause = {*result.sufficient} <= {edit.before for edit in result.edits}
    subject = f"{capitalised(enough)} alone" if is_cause else f"A history of just {enough}"
    return [f"{subject} would keep it in the top {result.top_k}."]


def history_changes(edits: Edits, title_of: Titles) -> str:
    phrases = []
    if removed := [edit.before for edit in edits if edit.before]:
        phrases.append(f"remove {item_names(removed, title_of)} from the history")
    if added := [edit.after for edit in edits if edit.after]:
        phrases.append(f"add {item_names(added, title_of)} to the history")
    return "; ".join(phrases)
