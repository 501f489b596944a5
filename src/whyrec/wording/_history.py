"""Sentences about a user's history."""

from whyrec.core import Edits, Explanation
from whyrec.wording._phrases import Titles, capitalised, item_names, place, those


def history_reason(result: Explanation, title_of: Titles) -> str:
    removed = [edit.before for edit in result.edits if edit.before]
    if not result.recommended or len(removed) < len(result.edits):
        return f"It would be {place(result.rank_after)} if they had {_had(result.edits, title_of)}."
    then = "all items tie" if result.all_tie else f"it is {place(result.rank_after)}"
    reason = f"{_choices(result, removed, title_of)}: without {those(len(removed))} {then}."
    if len(removed) == 1:
        return reason
    if result.whole_history:
        return f"{reason} That is their whole history."
    # A removed item may come back as a rival and take the last place, so the ranks are read.
    ranks = [influence.rank_without for influence in result.influences]
    all_stay = bool(ranks) and all(rank is not None and rank <= result.top_k for rank in ranks)
    return f"{reason} No single one does that." if all_stay else reason


def _choices(result: Explanation, removed: list[str], title_of: Titles) -> str:
    """What the removed items do: lift the item, or only hold its rivals back."""
    lifting = [item_id for item_id in removed if item_id not in result.holding_back]
    if not result.holding_back:
        return f"Because they chose {item_names(lifting, title_of)}"
    holders = item_names(result.holding_back, title_of)
    rivals = item_names(result.held_back, title_of, most=2)
    if not lifting:
        return f"Their choice of {holders} does not lift it, but holds back {rivals}"
    chosen = item_names(lifting, title_of)
    return f"Because they chose {chosen}, and their choice of {holders} holds back {rivals}"


def _had(edits: Edits, title_of: Titles) -> str:
    removed = [edit.before for edit in edits if edit.before]
    added = [edit.after for edit in edits if edit.after]
    had = [f"not chosen {item_names(removed, title_of)}"] if removed else []
    had += [f"also chosen {item_names(added, title_of)}"] if added else []
    return ", and had ".join(had)


def history_asides(result: Explanation, title_of: Titles) -> list[str]:
    """The nearest miss, and the sufficient set."""
    if result.nearest:
        had = _had(result.nearest, title_of)
        return [f"At best it would be {place(result.nearest_rank)}, if they had {had}."]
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
