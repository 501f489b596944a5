"""Amazon's 2014, 2018 and 2023 editions."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from whyrec.core import WhyrecError
from whyrec.data import (
    SPLITS,
    ColumnSettings,
    FileSettings,
    RawItems,
    Reading,
    Table,
    Tally,
    any_number,
    as_list,
    as_text,
    header_key,
    plain_cells,
    seconds,
    typed_events,
)
from whyrec.sources._files import find_file, find_files, only_file, suffix
from whyrec.sources._lines import WrongFile, numbered_lines, parse_record
from whyrec.sources._source import Events, Source
from whyrec.sources.corpora._streams import (
    Review,
    as_id,
    as_number,
    first_of,
    is_wanted,
    review_events,
    review_rows,
    streamed,
)
from whyrec.sources.tables._forms import read_table
from whyrec.sources.tables._header import IdHeaders

_KINDS = {
    "title": "text",
    "description": "text",
    "feature": "text",
    "brand": "category",
    "price": "number",
}
_REVIEW_KEYS = {
    "user_id": ("reviewerID", "user_id"),
    "item_id": ("parent_asin", "asin"),
    "timestamp": ("unixReviewTime", "timestamp"),
    "rating": ("overall", "rating"),
    "text": ("reviewText", "text"),
}
_LISTING_KEYS = "title description feature features brand store price".split()
# A table that went through a spreadsheet may spell its headers otherwise.
_SPELLINGS = {header_key(key): key for key in chain(_LISTING_KEYS, *_REVIEW_KEYS.values())}
_TABLES = (".csv", ".tsv", ".parquet")
_SPLIT = pd.CategoricalDtype(["train", "validation", "test"])
_NO_REVIEW = "expected a review, with reviewerID or user_id"

Row = dict[str, Any]


class AmazonSource(Source):
    def __init__(self, folder: Path, skip_broken: bool, files: FileSettings | None = None) -> None:
        super().__init__(folder, skip_broken, files)
        self._metadata = find_file(folder, "meta_* file", _is_metadata)
        users = self.files.users
        found = find_files(
            folder, "reviews or ratings file", lambda p: _is_reviews(p) and p.name != users
        )
        found = [path for path in found if suffix(path) != ".parquet"] or found
        self._reviews = {path: _split_of(path) for path in found}
        self._table_texts: dict[Path, Iterable[str]] = {}
        splits = list(self._reviews.values())
        if len(found) == 1 or None in splits or len(set(splits)) < len(splits):
            self._reviews = {only_file(found, "reviews or ratings file"): None}

    def events(
        self, tally: Tally, numbers: Collection[str] = (), labels: Collection[str] = ()
    ) -> Events:
        parts = []
        for path, split in self._reviews.items():
            if suffix(path) in _TABLES:
                rows = self._table_rows(path, tally)
            else:
                rows = review_rows(self._streamed(path, tally))
                rows["timestamp"] = seconds(rows.timestamp.to_numpy())
            parts.append(rows.assign(split=pd.Series(split, rows.index, _SPLIT)) if split else rows)
        ids = {
            n: union_categoricals([part.pop(n) for part in parts]) for n in ("user_id", "item_id")
        }
        return review_events(pd.concat(parts, ignore_index=True).assign(**ids), numbers, labels)

    def review_texts(self, kept: np.ndarray) -> Iterator[str]:
        texts = (
            self._table_texts[path]
            if suffix(path) in _TABLES
            else (review.text for review in self._streamed(path, Tally()))
            for path in self._reviews
        )
        return compress(chain.from_iterable(texts), kept)

    def _streamed(self, path: Path, tally: Tally) -> Iterator[Review]:
        return streamed(path, self.reading("interactions", tally), _review)

    def _table_rows(self, path: Path, tally: Tally) -> pd.DataFrame:
        reading = self.reading("interactions", tally)
        if suffix(path) == ".csv" and not self._has_header(path):
            table = self._ratings(path, reading)
        else:
            table = _table(path, reading)
        found = {role: [*filter(table.find, keys)] for role, keys in _REVIEW_KEYS.items()}
        roles = {role: keys[0] for role, keys in found.items() if keys}
        if "user_id" not in roles or "item_id" not in roles:
            raise WhyrecError(f"{path}: {_NO_REVIEW}. Are the files swapped or misnamed?")
        rows = typed_events(table, roles, ColumnSettings(date_format="epoch"))
        rows = rows.reindex(columns=["user_id", "item_id", "timestamp", "rating"])[~table.is_broken]
        texts = table[roles["text"]] if "text" in roles else None
        self._table_texts[path] = (
            texts.spread(texts.texts)[~table.is_broken] if texts else [""] * len(rows)
        )
        tally.read["interactions"] += len(rows)
        return rows if "timestamp" in roles else rows.assign(timestamp=np.nan)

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
        path, reading = self._metadata, self.reading("items", tally)
        if suffix(path) not in _TABLES:
            yield from streamed(path, reading, lambda line: _listing(parse_record(line)))
            return
        table = _table(path, reading)
        columns = [plain_cells(table.cells[header]) for header in table.headers]
        for row, *cells in zip(table.cells.index, *columns, strict=True):
            try:
                yield _listing(dict(zip(table.headers, cells, strict=True)))
                tally.read["items"] += 1
            except ValueError as error:
                reading.refuse(partial(table.place, row), error)

    def _has_header(self, path: Path) -> bool:
        lines = islice(numbered_lines(path, self.reading("interactions", Tally())), 50)
        top = ({*map(header_key, re.split("[,;\t]", line))} for _, line in lines)
        needed = [IdHeaders(_REVIEW_KEYS[role]) for role in ("user_id", "item_id", "timestamp")]
        with suppress(WhyrecError):
            return any(all(ids.are_in([*cells]) for ids in needed) for cells in top)
        return False

    def _ratings(self, path: Path, reading: Reading) -> Table:
        """Editions order the two id columns differently: the item's matches the metadata."""
        header = ["first", "second", "rating", "timestamp"]
        files = self.files.model_copy(update={"header": header, "separator": ","})
        table = read_table(path, replace(reading, files=files), IdHeaders([]))
        cells = table.cells[~table.cells.rating.isin(["rating", "Rating", "RATING"])]
        listed = {item_id for item_id, _ in self._listings(Tally())}
        in_first, in_second = (len(listed & {*table[name].texts}) for name in header[:2])
        if in_first == in_second:
            raise WhyrecError(
                f"Cannot tell the item column of {path}: its first two columns match"
                f" {in_first} ids of {self._metadata.name} each. Use the metadata of the same"
                " category."
            )
        ids = ["asin", "user_id"] if in_first > in_second else ["user_id", "asin"]
        return table.with_cells(cells.set_axis([*ids, *header[2:]], axis=1))


def _table(path: Path, reading: Reading) -> Table:
    """The columns that are read, under Amazon's own spelling."""
    ids = IdHeaders(_REVIEW_KEYS["item_id"])
    table = read_table(path, reading, ids, lambda header: header_key(header) in _SPELLINGS)
    own = {_SPELLINGS[key]: h for h in table.headers if (key := header_key(h)) in _SPELLINGS}
    return table.with_cells(table.cells[list(own.values())].set_axis(list(own), axis=1))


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


def _review(line: str) -> Review:
    record = parse_record(line)
    if "reviewerID" not in record and "user_id" not in record:
        raise WrongFile(_NO_REVIEW)
    user, item, time, rating, text = (first_of(record, *keys) for keys in _REVIEW_KEYS.values())
    numbers = as_number(time, "the time"), as_number(rating, "the rating")
    return Review(as_id(user), as_id(item), *numbers, as_text(text))


def _listing(record: Row) -> tuple[str, Row]:
    item_id = as_id(first_of(record, "parent_asin", "asin"))
    if item_id is None or "reviewerID" in record or "user_id" in record:
        raise WrongFile("expected an item's metadata, with asin or parent_asin and no reviewer")
    return item_id, record
