"""Sentences about the stages of a system."""

from collections.abc import Iterable, Sequence
from typing import Any

from whyrec.core import Explanation
from whyrec.wording._phrases import Titles, item_names, listed, place, those
from whyrec.wording._sentences import place_after

SKIPPED, LET_THROUGH = "skipped", "let through"


def stage_names(names: Iterable[str]) -> str:
    return listed([f'"{name}"' for name in names])


def stages_reason(result: Explanation, title_of: Titles) -> str:
    names, then = stage_names(result.causes), place_after(result, title_of)
    if result.edits[0].after == LET_THROUGH:
        then = then if result.rank_after else "still not listed"
        if result.size == 1:
            return f"Let through there, it is {then}."
        every = "both" if result.size == 2 else "all"
        return f"{names} each remove it: let through {every}, it is {then}."
    stages = f"the {'stage' if result.size == 1 else 'stages'} {names}"
    if result.recommended and result.held_back:
        rivals, verb = (
            item_names(result.held_back, title_of, 2),
            "removes" if result.size == 1 else "remove",
        )
        return f"Because {stages} {verb} {rivals}: without {those(result.size)} it is {then}."
    if result.recommended:
        return f"Because of {stages}: without {those(result.size)} it is {then}."
    return f"It is held back by {stages}: without {those(result.size)} it would be {then}."


def after_the_ranker(names: Sequence[str], ranks: Sequence[Any], is_dropped: bool) -> str | None:
    """`ranks` are the item's after each stage from the ranker on, for as long as it is kept."""
    first = f"The ranker puts it {place(ranks[0])}"
    if is_dropped:
        moved = f", later stages move it to {place(ranks[-1])}" if ranks[-1] != ranks[0] else ""
        return f'{first}{moved}, and "{names[len(ranks)]}" then removes it.'
    moves = [n for n in range(1, len(ranks)) if ranks[n] != ranks[n - 1]]
    if not moves:
        return None
    n = max(moves, key=lambda n: abs(ranks[n] - ranks[n - 1]))
    start = "" if ranks[n - 1] == ranks[0] else f" from {place(ranks[n - 1])}"
    return f'{first}, and "{names[n]}" moves it{start} to {place(ranks[n])}.'
