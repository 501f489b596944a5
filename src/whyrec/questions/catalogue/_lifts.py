"""The history item that lifts a recommendation most."""

from typing import NamedTuple

import numpy as np

from whyrec.questions.catalogue._lists import NOT_LISTED
from whyrec.questions.catalogue._removals import Removals
from whyrec.wording import Deeds

# A smaller share of the usual step between two of the best scores is rounding.
_LEAST_LIFT = 1e-4


class Lift(NamedTuple):
    """The `cause`, and the `verb` for what the user did with it. Or else `why_none` is named."""

    cause: int | None = None
    verb: str = ""
    rank_without: int | None = None
    decisive: bool = False
    why_none: str | None = None


def strongest_lifts(removals: Removals, is_private: np.ndarray) -> list[Lift]:
    """For each followed place, among the items that the user took to. Of equals, the newest."""
    listed, items = removals.listed, removals.items
    if not len(items) or not len(removals.places):
        return [Lift(why_none="no history")] * len(removals.places)
    best = listed.served[listed.top]
    step = min(float(best[0] - best[-1]) / len(best), float(np.abs(best).min()))
    lifts = removals.falls > listed.rounding + _LEAST_LIFT * step
    falls = np.where(lifts & ~is_private[items, None], removals.falls, 0)
    # Only the items that would be named are looked up.
    deeds: dict[int, Deeds] = {}
    while True:
        rows = len(items) - 1 - falls[::-1].argmax(0)
        columns = np.flatnonzero(falls.any(0))
        named = set(rows[columns].tolist()) - deeds.keys()
        deeds |= {row: listed.user.deeds(items[row]) for row in named}
        if not (disliked := [row for row in named if not deeds[row].took_to]):
            break
        falls[disliked] = 0
    ranks = dict(
        zip(columns.tolist(), removals.ranks(rows[columns], columns).tolist(), strict=True)
    )
    found = []
    for column, row in enumerate(rows.tolist()):
        if (rank := ranks.get(column)) is None:
            found.append(Lift(why_none=_why_none(is_private[items[lifts[:, column]]])))
        else:
            decisive = rank == NOT_LISTED or rank > listed.lister.top_k
            found.append(Lift(int(items[row]), deeds[row].verb[0], rank or None, decisive))
    return found


def _why_none(are_private: np.ndarray) -> str:
    """`are_private` has a flag for each item that lifts."""
    if are_private.any():
        return "only private items lift it"
    return "only items that they did not like lift it" if len(are_private) else "no item lifts it"
