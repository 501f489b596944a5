"""Which events count as a choice, for the built-in recommenders."""

from typing import Literal

import numpy as np
import pandas as pd

from whyrec.data._meanings import event_meaning, rating_scale

# A shop keeps every user and item. The paper drops the rare ones, and shuffles equal times.
Protocol = Literal["shop", "paper"]

REPEATED = "repeated user and item"
# Sums of weights such as 0.1 + 0.2 - 0.3 are not quite 0.
_NOTHING = 1e-9


def pair_numbers(rows: pd.DataFrame) -> np.ndarray:
    """A number from 0 up for each row, equal for the rows of one user and item."""
    (users, _), (items, names) = (pd.factorize(rows[name]) for name in ("user_id", "item_id"))
    return pd.factorize(users * (len(names) + 1) + items)[0]


def no_choices(rows: pd.DataFrame, pairs: np.ndarray) -> dict[str, np.ndarray]:
    """The rows that are no choice, by reason. Returns are netted against purchases."""
    if "quantity" not in rows and "event" not in rows:
        return {}
    amounts = rows.get("quantity", pd.Series(1.0, rows.index)).fillna(1).to_numpy(float, copy=True)
    is_removal = is_interest = np.zeros(len(rows), bool)
    if "event" in rows:
        codes, types = pd.factorize(rows.event, use_na_sentinel=False)
        meanings = np.array([event_meaning(str(name)) for name in types])
        is_removal, is_return = (meanings == "removal")[codes], (meanings == "return")[codes]
        amounts[is_return] = -np.abs(np.where(amounts == 0, 1, amounts))[is_return]
        # Where no type is plainly a purchase, whatever was not undone is one.
        if "purchase" in meanings:
            is_interest = (meanings == "interest")[codes] & (amounts >= 0)
    amounts[is_removal | is_interest] = 0
    is_sent_back = (np.bincount(pairs, amounts < 0) > 0) & (np.bincount(pairs, amounts) < _NOTHING)
    return {
        "a removal": is_removal,
        "a return": amounts < 0,
        "returned": is_sent_back[pairs],
        "a quantity of 0": (amounts == 0) & ~is_interest,
    }


def least_liking(ratings: pd.Series, scale: tuple[float, float] | None) -> float:
    """The middle of the scale, which is inferred if it is None."""
    scale = scale or rating_scale(ratings)
    return sum(scale) / 2 if scale else -np.inf


def are_liked(ratings: pd.Series, pairs: np.ndarray, least: float) -> np.ndarray:
    """For rows in time order. A user's last rating of an item is the one that holds."""
    last = ratings.groupby(pairs).transform("last")
    return ~(last < least).to_numpy()


def purchases_of(rows: pd.DataFrame, scale: tuple[float, float] | None) -> pd.DataFrame:
    """Of events in time order, the first of each choice. With ratings, `liked` is added."""
    pairs = pair_numbers(rows)
    if "rating" in rows:
        rows = rows.assign(liked=are_liked(rows.rating, pairs, least_liking(rows.rating, scale)))
    counts = ~np.any([np.zeros(len(rows), bool), *no_choices(rows, pairs).values()], axis=0)
    return rows[counts][~pd.Index(pairs[counts]).duplicated()]
