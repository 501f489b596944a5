"""Amazon's 2014, 2018 and 2023 editions."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from whyrec.core import WhyrecError
from whyrec.sources._cells import any_number
from whyrec.sources._files import (
    LineReader,
    WrongFile,
    as_id,
    as_number,
    as_text,
    find_file,
    find_files,
    first_of,
    only_file,
    parse_record,
    suffix,
)
from whyrec.sources._labels import as_list
from whyrec.sources._record_files import Row
from whyrec.sources._settings import FileSettings, header_key
from whyrec.sources._source import Interaction, RawItems, Source, Tally, is_wanted, seconds
from whyrec.sources._table_files import TableFile
from whyrec.sources._tables import SPLITS

_KINDS = {
    "title": "text",
    "description": "text",
    "feature": "text",
    "brand": "category",
    "price": "number",
}
_REVIEW_KEYS = (("reviewerID", "user_id"), ("parent_asin", "asin"), ("unixReviewTime", "timestamp"))
_READ_KEYS = "overall rating reviewText text title description feature features brand store price"
# A table that went through a spreadsheet may spell its headers otherwise.
_SPELLINGS = {header_key(key): key for key in chain(_READ_KEYS.split(), *_REVIEW_KEYS)}

Parsed = TypeVar("Parsed")


class AmazonSource(Source):
    def __init__(self, folder: Path, skip_broken: bool, files: FileSettings | None = None) -> None:
        super().__init__(folder, skip_broken, files)
        self._metadata = find_file(folder, "meta_* file", _is_metadata)
        found = find_files(folder, "reviews or ratings file", _is_reviews)
        found = [path for path in found if suffix(path) != ".parquet"] or found
        self._reviews = {path: _split_of(path) for path in found}
        splits = list(self._reviews.values())
        if len(found) == 1 or None in splits or len(set(splits)) < len(splits):
            self._reviews = {only_file(found, "reviews or ratings file"): None}

    def interactions(self, tally: Tally) -> Iterator[Interaction]:
        for path, split in self._reviews.items():
            if suffix(path) != ".csv" or self._has_header(path):
                rows = self._records(path, "interactions", _review, tally)
            elif self._item_comes_first:
                rows = (
                    Interaction(b, a, time, rating)
                    for a, b, rating, time in self._ratings(path, tally)
                )
            else:
                rows = (
                    Interaction(a, b, time, rating)
                    for a, b, rating, time in self._ratings(path, tally)
                )
            yield from (row._replace(split=split) for row in rows) if split else rows

    def items(self, wanted: set[str] | None, tally: Tally) -> RawItems:
        rows: dict[str, dict[str, Any]] = {}
        for item_id, record in self._listings(tally):
            if is_wanted(item_id, wanted, rows, tally):
                title = as_text(record.get("title"))
                rows[item_id] = {
                    "item_id": item_id,
                    # The 2018 crawl sometimes took the page's script for its title.
                    "title": "" if "getTime" in title else title,
                    "description": _text(record.get("description")),
                    "feature": _text(first_of(record, "feature", "features")),
                    "brand": as_text(first_of(record, "brand", "store")),
                    # Of a range of prices, the lowest.
                    "price": any_number(as_text(record.get("price")).partition(" - ")[0]),
                }
        table = pd.DataFrame(list(rows.values()), columns=["item_id", *_KINDS], dtype=object)
        return RawItems(table, dict(_KINDS), optional=["brand", "price"])

    def _listings(self, tally: Tally) -> Iterator[tuple[str, Row]]:
        return self._records(self._metadata, "items", _listing, tally)

    def _records(
        self, path: Path, table: str, parse: Callable[[Row], Parsed], tally: Tally
    ) -> Iterator[Parsed]:
        lines = LineReader(self, path, table, tally)
        if suffix(path) not in (".csv", ".tsv", ".parquet"):
            yield from lines.parsed(lambda line: parse(parse_record(line)))
            return
        for place, row in TableFile(self, path, table, ["parent_asin", "asin"]).rows(tally):
            try:
                yield parse({_SPELLINGS.get(header_key(key), key): row[key] for key in row})
            except ValueError as error:
                self.refuse(f"{place}: {error}", table, tally)

    def _has_header(self, path: Path) -> bool:
        lines = LineReader(self, path, "interactions", Tally())
        top = ({*map(header_key, re.split("[,;\t]", line))} for line in islice(lines, 50))
        with suppress(WhyrecError):
            return any(all(cells & {*map(header_key, k)} for k in _REVIEW_KEYS) for cells in top)
        return False

    def _ratings(self, path: Path, tally: Tally) -> Iterator[tuple[Any, ...]]:
        for row in LineReader(self, path, "interactions", tally).parsed(_rating):
            if row:
                yield row
            else:
                tally.read["interactions"] -= 1

    @cached_property
    def _item_comes_first(self) -> bool:
        """Editions order the two id columns differently: the item's matches the metadata."""
        path = next(iter(self._reviews))
        sample = list(islice(self._ratings(path, Tally()), 10_000))
        first, second = ({row[column] for row in sample} for column in (0, 1))
        in_first = in_second = 0
        for item_id, _ in self._listings(Tally()):
            in_first += item_id in first
            in_second += item_id in second
        if in_first == in_second:
            raise WhyrecError(
                f"Cannot tell the item column of {path}: its first two columns match"
                f" {in_first} ids of {self._metadata.name} each. Use the metadata of the same"
                " category."
            )
        return in_first > in_second


def _is_metadata(path: Path) -> bool:
    return bool(re.search(r"(^|_)meta_", path.name.lower()))


def _is_reviews(path: Path) -> bool:
    other = _is_metadata(path) or path.name.lower().startswith(("aspects.", "planted."))
    return not other and suffix(path) in (".json", ".jsonl", ".csv", ".parquet")


def _split_of(path: Path) -> str | None:
    words = re.findall("[a-z]+", path.name.lower())
    return next((SPLITS[word] for word in reversed(words) if word in SPLITS), None)


def _text(value: Any) -> str:
    entries = as_list(value)
    return as_text(value if entries is None else entries)


def _review(record: Row) -> Interaction:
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
    """Two ids, the rating and the time; nothing for a header."""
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


def _listing(record: Row) -> tuple[str, Row]:
    item_id = as_id(first_of(record, "parent_asin", "asin"))
    if item_id is None or "reviewerID" in record or "user_id" in record:
        raise WrongFile("expected an item's metadata, with asin or parent_asin and no reviewer")
    return item_id, record
