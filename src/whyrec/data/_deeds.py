"""What a user's events with one item amount to."""

from dataclasses import replace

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


def deeds_of(rows: pd.DataFrame, whole: EventTable) -> Deeds:
    """A dislike or a return says most, then a purchase, a rating, and any other event."""
    meanings, scale = _meanings(rows), whole.scale
    ratings = rows.rating.dropna() if "rating" in rows else pd.Series()
    rated = verb_of_rating(float(ratings.iloc[-1]), scale) if len(ratings) else None
    if rated and scale and ratings.iloc[-1] < sum(scale) / 2:
        return Deeds(rated, took_to=False)
    if "weight" in rows and rows.weight.sum() < 0:
        return Deeds(DISLIKED, took_to=False)
    amounts = rows.quantity.fillna(1).abs().to_numpy() if "quantity" in rows else np.ones(len(rows))
    is_bought = meanings == "purchase"
    kept = amounts[is_bought].sum() - amounts[meanings == "return"].sum()
    if "return" in meanings and kept <= 1e-9:
        return Deeds(SENT_BACK, took_to=False)
    if is_bought.any():
        return _counted(BOUGHT, rows[is_bought], whole, float(kept) if "quantity" in rows else None)
    if whole.are_reviews or rated:
        return Deeds(REVIEWED if whole.are_reviews or not rated else rated)
    if "event" in rows and (last := rows.event.iloc[-1]) and pd.notna(last):
        deeds = _counted(verb_of_type(str(last)), rows[rows.event == last], whole)
        return replace(deeds, took_to=meanings[-1] != "removal")
    return _counted(CHOSE, rows, whole)


def _counted(
    verb: Verb, rows: pd.DataFrame, whole: EventTable, units: float | None = None
) -> Deeds:
    last = None
    if "date" in rows and "date" in whole.rows and pd.notna(day := rows.date.iloc[-1]):
        is_this_year = day.year == whole.rows.date.iloc[-1].year
        last = f"{day.day} {day.month_name()}" + ("" if is_this_year else f" {day.year}")
    return Deeds(verb, True, len(rows), units, last)
