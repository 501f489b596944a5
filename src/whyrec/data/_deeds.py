"""What a user's events with one item amount to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import isnan

import numpy as np
import pandas as pd

from whyrec.data._event_table import EventTable
from whyrec.data._meanings import event_meaning
from whyrec.wording import (
    BOUGHT,
    CHOSE,
    DISLIKED,
    REVIEWED,
    SENT_BACK,
    Deeds,
    Verb,
    verb_of_rating,
    verb_of_type,
)


def _meanings(rows: pd.DataFrame) -> np.ndarray:
    """Each row's meaning. Without a type, a quantity is a purchase, or below 0 a return."""
    plain = "purchase" if "quantity" in rows else "interest"
    meanings = np.full(len(rows), plain, object)
    if "event" in rows:
        codes, types = pd.factorize(rows.event, use_na_sentinel=False)
        meanings = np.array([event_meaning(str(name)) for name in types], object)[codes]
    return np.where(rows.quantity < 0, "return", meanings) if "quantity" in rows else meanings


def are_taken_to(rows: pd.DataFrame, scale: tuple[float, float] | None) -> np.ndarray:
    """The rows that are a purchase, where any is, and that show no dislike."""
    meanings = _meanings(rows)
    wanted = meanings == ("purchase" if "purchase" in meanings else "interest")
    if "rating" in rows and scale:
        wanted &= ~(rows.rating < sum(scale) / 2).to_numpy()
    return wanted & ~(rows.weight < 0).to_numpy() if "weight" in rows else wanted


def deeds_of(table: EventTable, rows: Sequence[int], whole: EventTable) -> Deeds:
    """A dislike or a return says most, then a purchase, a rating, and any other event.

    It is asked for each recommendation of each user, so it works on plain values.
    """
    cells, scale = table.cells, whole.scale

    def stated(name: str) -> list[float]:
        return (
            [cells[name][row] for row in rows if not isnan(cells[name][row])]
            if name in cells
            else []
        )

    ratings = stated("rating")
    rated = verb_of_rating(float(ratings[-1]), scale) if ratings else None
    if rated and scale and ratings[-1] < sum(scale) / 2:
        return Deeds(rated, took_to=False)
    if sum(stated("weight")) < 0:
        return Deeds(DISLIKED, took_to=False)
    meanings, amounts = cells["meaning"], cells.get("amount")
    bought, returned = ([r for r in rows if meanings[r] == one] for one in ("purchase", "return"))
    kept = len(bought) - len(returned)
    if amounts is not None:
        kept = sum(amounts[row] for row in bought) - sum(amounts[row] for row in returned)
    if returned and kept <= 1e-9:
        return Deeds(SENT_BACK, took_to=False)
    if bought:
        return _counted(BOUGHT, table, bought, whole, None if amounts is None else float(kept))
    if whole.are_reviews or rated:
        return Deeds(REVIEWED if whole.are_reviews or not rated else rated)
    if "event" in cells and (last := cells["event"][rows[-1]]):
        alike = [row for row in rows if cells["event"][row] == last]
        deeds = _counted(verb_of_type(str(last)), table, alike, whole)
        return replace(deeds, took_to=meanings[rows[-1]] != "removal")
    return _counted(CHOSE, table, rows, whole)


def cells_of(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """The columns that `deeds_of` reads."""
    cells = {"meaning": _meanings(rows)}
    cells |= {
        n: rows[n].to_numpy(float, na_value=np.nan) for n in ("rating", "weight") if n in rows
    }
    if "quantity" in rows:
        cells["amount"] = rows.quantity.fillna(1).abs().to_numpy(float)
    if "event" in rows:
        cells["event"] = rows.event.astype(object).to_numpy(na_value=None)
    if "date" in rows:
        cells["day"] = rows.date.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
    return cells


def _counted(
    verb: Verb,
    table: EventTable,
    rows: Sequence[int],
    whole: EventTable,
    units: float | None = None,
) -> Deeds:
    last = None
    if (
        "day" in table.cells
        and "day" in whole.cells
        and (day := table.cells["day"][rows[-1]].item())
    ):
        is_this_year = day.year == getattr(whole.cells["day"][-1].item(), "year", None)
        last = f"{day.day} {_month(day.month)}" + ("" if is_this_year else f" {day.year}")
    return Deeds(verb, True, len(rows), units, last)


@cache
def _month(number: int) -> str:
    """In English, whatever the locale."""
    return pd.Timestamp(2000, number, 1).month_name()
