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
    if not removals.is_tested:
        return [Lift(why_none="the recommender fails on an empty history")] * len(removals.places)
    best = listed.served[listed.top].tolist()
    step = min((best[0] - best[-1]) / len(best), *map(abs, best))
    lifts = removals.falls > listed.rounding + _LEAST_LIFT * step
    falls = np.where(lifts, removals.falls, 0)
    falls[is_private[items]] = 0
    # Only the items that would be named are looked up.
    deeds: dict[int, Deeds] = {}
    while True:
        columns = np.flatnonzero(falls.any(0))
        rows = (len(items) - 1 - falls[::-1].argmax(0))[columns]
        named = list(set(rows.tolist()) - deeds.keys())
        deeds.update(
            zip(named, listed.lister.deeds.of(listed.user, items[named].tolist()), strict=True)
        )
        if not (disliked := [row for row in named if not deeds[row].took_to]):
            break
        falls[disliked] = 0
    ranks, top_k = removals.ranks(rows, columns).tolist(), listed.lister.top_k
    tested = zip(columns.tolist(), rows.tolist(), items[rows].tolist(), ranks, strict=True)
    found = {
        column: Lift(cause, deeds[row].verb[0], rank or None, rank == NOT_LISTED or rank > top_k)
        for column, row, cause, rank in tested
    }
    return [
        found.get(column) or Lift(why_none=_why_none(is_private[items[lifts[:, column]]]))
        for column in range(len(removals.places))
    ]


def _why_none(are_private: np.ndarray) -> str:
    """`are_private` has a flag for each item that lifts."""
    if are_private.any():
        return "only private items lift it"
    return "only items that they did not like lift it" if len(are_private) else "no item lifts it"
