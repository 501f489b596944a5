"""What Amazon's and Yelp's readers share: streams of records, and reviews as events."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from math import nan
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.data import Reading, Table, Tally
from whyrec.sources._lines import parsed_lines
from whyrec.sources._source import Events

Row = TypeVar("Row")


class Review(NamedTuple):
    user_id: str | None
    item_id: str | None
    timestamp: float | None
    rating: float | None
    text: str


def streamed(path: Path, reading: Reading, parse: Callable[[str], Row]) -> Iterator[Row]:
    for _, row in parsed_lines(path, reading, parse):
        reading.tally.read[reading.table] += 1
        yield row


def review_rows(reviews: Iterable[Review]) -> pd.DataFrame:
    """Ids are numbered as they come and texts are left behind, so a review takes 24 bytes."""
    users: dict[str | None, int] = {None: -1}
    items: dict[str | None, int] = {None: -1}
    user_codes, item_codes, times, ratings = array("i"), array("i"), array("d"), array("d")
    for user, item, time, rating, _ in reviews:
        user_codes.append(users.setdefault(user, len(users) - 1))
        item_codes.append(items.setdefault(item, len(items) - 1))
        times.append(nan if time is None else time)
        ratings.append(nan if rating is None else rating)
    ids = {
        name: pd.Categorical.from_codes(np.asarray(codes), pd.Index([*known][1:], dtype=object))
        for name, codes, known in (("user_id", user_codes, users), ("item_id", item_codes, items))
    }
    return pd.DataFrame(ids | {"timestamp": np.asarray(times), "rating": np.asarray(ratings)})


def review_events(rows: pd.DataFrame, numbers: Collection[str], labels: Collection[str]) -> Events:
    """A review's rating is the only column that a setting can name."""
    for setting, names in (("cleaning.at_least", numbers), ("cleaning.keep", labels)):
        for name in names:
            if name.lower() not in ("rating", "overall", "stars"):
                raise WhyrecError(f"{setting}: there is no column '{name}'. Use rating.")
    stars = Table(rows, "reviews")["rating"]
    return Events(
        rows.drop(columns="rating") if rows.rating.isna().all() else rows,
        dict.fromkeys(numbers, rows.rating),
        {name: pd.Series(stars.categorical(stars.texts)) for name in labels},
    )


def is_wanted(item_id: str, wanted: set[str] | None, seen: dict[str, Any], tally: Tally) -> bool:
    """Whether to keep an item's row. The first row of an id wins."""
    if wanted is not None and item_id not in wanted:
        tally.drop("items", "no interactions")
        return False
    tally.drop("items", "repeated item", item_id in seen)
    return item_id not in seen


def first_of(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def as_id(value: Any) -> str | None:
    if value is None:
        return None
    text = str(value).strip()
    if isinstance(value, dict | list) or not text.isprintable():
        raise ValueError(f"{text[:40]!r} is not an id")
    return text or None


def as_number(value: Any, name: str) -> float | None:
    try:
        return None if value is None or value == "" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} should be a number, not {str(value)[:40]!r}") from None
