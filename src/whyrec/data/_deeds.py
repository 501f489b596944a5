"""What a user's events with one item amount to."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data._event_table import EventTable
from whyrec.data._meanings import event_meaning
from whyrec.wording import (
    BOUGHT,
    CHOSE,
    DISLIKED,
    ORDERED_NONE,
    REVIEWED,
    SENT_BACK,
    Deeds,
    Verb,
    verb_of_rating,
    verb_of_type,
)


def meanings_of(rows: pd.DataFrame) -> np.ndarray:
    """Each row's meaning. Without a type, a quantity is a purchase, or below 0 a return."""
    plain = "purchase" if "quantity" in rows else "interest"
    meanings = np.full(len(rows), plain, object)
    if "event" in rows:
        codes, types = pd.factorize(rows.event, use_na_sentinel=False)
        meanings = np.array([event_meaning(str(name)) for name in types], object)[codes]
    return np.where(rows.quantity < 0, "return", meanings) if "quantity" in rows else meanings


def are_taken_to(rows: pd.DataFrame, scale: tuple[float, float] | None) -> np.ndarray:
    """The rows that are a purchase, where any is, and that show no dislike."""
    meanings = meanings_of(rows)
    wanted = meanings == ("purchase" if "purchase" in meanings else "interest")
    if "rating" in rows and scale:
        wanted &= ~(rows.rating < sum(scale) / 2).to_numpy()
    return wanted & ~(rows.weight < 0).to_numpy() if "weight" in rows else wanted


def deeds_of(facts: Mapping[str, np.ndarray], whole: EventTable) -> Deeds:
    """A dislike or a return says most, then a purchase, a rating, and any other event.

    `facts` are those of one user's events with one item, from `EventTable.facts_of`.
    """
    meanings, scale = facts["meaning"], whole.scale
    ratings = [rating for rating in facts.get("rating", ()) if rating == rating]
    rated = verb_of_rating(ratings[-1], scale) if ratings else None
    day = _day(facts["date"][-1], whole) if "date" in facts else None
    if rated and scale and ratings[-1] < sum(scale) / 2:
        return Deeds(rated, took_to=False, last=day)
    if "weight" in facts and np.nansum(facts["weight"]) < 0:
        return Deeds(DISLIKED, took_to=False, last=day)
    amounts = np.abs(np.nan_to_num(facts.get("quantity", np.ones(len(meanings))), nan=1))
    is_bought, is_returned = meanings == "purchase", meanings == "return"
    kept = float(amounts[is_bought].sum() - amounts[is_returned].sum())
    if is_returned.any() and kept <= 1e-9:
        day = _day(facts["date"][is_returned][-1], whole) if "date" in facts else None
        return Deeds(SENT_BACK, took_to=False, last=day)

    def counted(verb: Verb, events: np.ndarray, units: float | None = None) -> Deeds:
        last = _day(facts["date"][events][-1], whole) if "date" in facts else None
        return Deeds(verb, meanings[events][-1] != "removal", int(events.sum()), units, last)

    if is_bought.any() and not kept:
        return Deeds(ORDERED_NONE, took_to=False, last=day)
    if is_bought.any():
        return counted(BOUGHT, is_bought, kept if "quantity" in facts else None)
    if whole.are_reviews or rated:
        return Deeds(REVIEWED if whole.are_reviews or not rated else rated, last=day)
    if "event" in facts and isinstance(last_type := facts["event"][-1], str) and last_type:
        return counted(verb_of_type(last_type), facts["event"] == last_type)
    return counted(CHOSE, np.ones(len(meanings), bool))


def _day(date: Any, whole: EventTable) -> str | None:
    """The year is left out if it is the data's last."""
    if pd.isna(day := pd.Timestamp(date)):
        return None
    return f"{day.day} {day.month_name()}" + ("" if day.year == whole.last_year else f" {day.year}")
