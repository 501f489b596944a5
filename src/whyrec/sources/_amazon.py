"""Amazon's 2014, 2018 and 2023 editions."""

import csv
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.core import WhyrecError
from whyrec.sources._files import (
    WrongFile,
    as_id,
    as_number,
    as_text,
    find_file,
    first_of,
    parse_record,
    read_lines,
    suffix,
)
from whyrec.sources._source import Interaction, RawItems, Source, Tally, is_wanted, seconds

_KINDS = {
    "title": "text",
    "description": "text",
    "feature": "text",
    "brand": "category",
    "price": "number",
}
_PRICE = re.compile(r"\$?(\d[\d,]{0,12}(?:\.\d+)?)(?: - \$[\d,.]+)?")


class AmazonSource(Source):
    def __init__(self, folder: Path, skip_broken: bool) -> None:
        super().__init__(folder, skip_broken)
        self._metadata = find_file(folder, "meta_* file", _is_metadata)
        self._reviews = find_file(folder, "reviews or ratings file", _is_reviews)

    def interactions(self, tally: Tally) -> Iterator[Interaction]:
        if suffix(self._reviews) != ".csv":
            yield from read_lines(self._reviews, _review, "interactions", tally, self.skip_broken)
            return
        for first, second, rating, time in self._ratings(tally):
            user, item = (second, first) if self._item_comes_first else (first, second)
            yield Interaction(user, item, time, rating)

    def items(self, wanted: set[str], tally: Tally) -> RawItems:
        rows: dict[str, dict[str, Any]] = {}
        for item_id, record in self._listings(tally):
            if is_wanted(item_id, wanted, rows, tally):
                price = _PRICE.fullmatch(as_text(record.get("price")).strip())
                rows[item_id] = {
                    "item_id": item_id,
                    "title": as_text(record.get("title")),
                    "description": as_text(record.get("description")),
                    "feature": as_text(first_of(record, "feature", "features")),
                    "brand": as_text(first_of(record, "brand", "store")),
                    "price": float(price[1].replace(",", "")) if price else None,
                }
        table = pd.DataFrame(list(rows.values()), columns=["item_id", *_KINDS], dtype=object)
        return RawItems(table, dict(_KINDS), optional=["brand", "price"])

    def _listings(self, tally: Tally) -> Iterator[tuple[str, dict[str, Any]]]:
        return read_lines(self._metadata, _listing, "items", tally, self.skip_broken)

    def _ratings(self, tally: Tally) -> Iterator[tuple[Any, ...]]:
        for row in read_lines(self._reviews, _rating, "interactions", tally, self.skip_broken):
            if row:
                yield row
            else:
                tally.read["interactions"] -= 1

    @cached_property
    def _item_comes_first(self) -> bool:
        """Editions order the two id columns differently: the item's matches the metadata."""
        sample = list(islice(self._ratings(Tally()), 10_000))
        first, second = ({row[column] for row in sample} for column in (0, 1))
        in_first = in_second = 0
        for item_id, _ in self._listings(Tally()):
            in_first += item_id in first
            in_second += item_id in second
        if in_first == in_second:
            raise WhyrecError(
                f"Cannot tell the item column of {self._reviews}: its first two columns match"
                f" {in_first} ids of {self._metadata.name} each. Use the metadata of the same"
                " category."
            )
        return in_first > in_second


def _is_metadata(path: Path) -> bool:
    return bool(re.search(r"(^|_)meta_", path.name.lower()))


def _is_reviews(path: Path) -> bool:
    other = _is_metadata(path) or path.name.lower().startswith(("aspects.", "planted."))
    return not other and suffix(path) in (".json", ".jsonl", ".csv")


def _review(line: str) -> Interaction:
    record = parse_record(line)
    if "reviewerID" not in record and "user_id" not in record:
        raise WrongFile("expected a review, with reviewerID or user_id")
    time = as_number(first_of(record, "unixReviewTime", "timestamp"), "the time")
    return Interaction(
        as_id(first_of(record, "reviewerID", "user_id")),
        as_id(first_of(record, "parent_asin", "asin")),
        None if time is None else seconds(time),
        as_number(first_of(record, "overall", "rating"), "the rating"),
        as_text(first_of(record, "reviewText", "text")),
    )


def _rating(line: str) -> tuple[Any, ...]:
    """Two ids, the rating and the time; nothing for the 2023 edition's header."""
    try:
        cells = next(csv.reader([line]))
    except csv.Error as error:
        raise ValueError(str(error)) from None
    if len(cells) != 4:
        raise WrongFile("expected four comma-separated values: two ids, a rating and a time")
    if cells[2].strip().lower() == "rating":
        return ()
    time = as_number(cells[3].strip(), "the time")
    rating = as_number(cells[2].strip(), "the rating")
    return as_id(cells[0]), as_id(cells[1]), rating, None if time is None else seconds(time)


def _listing(line: str) -> tuple[str, dict[str, Any]]:
    record = parse_record(line)
    item_id = as_id(first_of(record, "parent_asin", "asin"))
    if item_id is None or "reviewerID" in record or "user_id" in record:
        raise WrongFile("expected an item's metadata, with asin or parent_asin and no reviewer")
    return item_id, record
