"""What an event's type and a rating say about a choice."""

import re
from typing import Literal

import pandas as pd

from whyrec.data.cells._headers import header_words

Meaning = Literal["purchase", "return", "removal", "interest"]

# The first pattern that fits a word of the type decides, so "purchase_refunded" is a return.
_MEANINGS: dict[Meaning, str] = {
    "removal": r"\w*remov\w*|delet\w*|un(like|follow|save|fav|subscrib|wish)\w*|dislik\w*|hide"
    r"|thumbs?down|down(vote|voted)|notinterested|dismiss\w*|reject\w*",
    "return": r"returns?|returned|refund\w*|cancel\w*|chargeback|void(ed)?",
    "purchase": r"purchas\w*|buy|bought|order(s|ed)?|transactions?|sales?|sold|paid|book(ed|ing)"
    r"|(ali)?pay|checkoutcompleted?",
}


def event_meaning(event_type: str) -> Meaning:
    """By its English words. Any other type, such as a view, shows interest."""
    words = header_words(event_type)
    words.append("".join(words))
    # "view_return_policy" returns nothing, and "begin_order" buys nothing.
    if words[0] in ("view", "viewed", "click", "begin", "start"):
        return "interest"
    fitting = (m for m, word in _MEANINGS.items() if any(re.fullmatch(word, w) for w in words))
    return next(fitting, "interest")


def rating_scale(ratings: pd.Series) -> tuple[float, float] | None:
    """The ends of the usual scale that holds the ratings, if there is one.

    A file of 3, 4 and 5 stars is still on a scale from 1 to 5. Ratings that are all alike have no
    scale, and nor have counts of plays.
    """
    low, high = float(ratings.min()), float(ratings.max())
    if not low < high:
        return None
    if low < 0:
        return -max(-low, high), max(-low, high)
    top = next((top for top in (1.0, 5.0, 10.0, 20.0, 100.0) if high <= top), None)
    if top is None or 20 < high <= 50:
        return None
    return (min(low, 1.0) if top in (5, 10) else 0.0), top
