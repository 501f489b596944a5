"""Sentences about the stages of a system."""

from collections.abc import Iterable

from whyrec.core import Explanation
from whyrec.wording._phrases import Titles, listed, those
from whyrec.wording._sentences import place_after

SKIPPED, LET_THROUGH = "skipped", "let through"


def stage_names(names: Iterable[str]) -> str:
    return listed([f'"{name}"' for name in names])


def stages_reason(result: Explanation, title_of: Titles) -> str:
    names, then = stage_names(result.causes), place_after(result, title_of)
    if result.edits[0].after == LET_THROUGH:
        if result.size == 1:
            return f"Let through there, it is {then}."
        every = "both" if result.size == 2 else "all"
        return f"{names} each remove it: let through {every}, it is {then}."
    stages = f"the {'stage' if result.size == 1 else 'stages'} {names}"
    if result.recommended:
        return f"Because of {stages}: without {those(result.size)} it is {then}."
    return f"It is held back by {stages}: without {those(result.size)} it would be {then}."
