"""Yelp's business, review and tip files, in the 2015, 2017 and 2022 forms."""

import math
import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import DAYS
from whyrec.data import FileSettings, RawItems, Tally, as_text, parse_literal
from whyrec.sources._files import find_file
from whyrec.sources._lines import WrongFile, parse_record
from whyrec.sources._source import Events, Source, Tip
from whyrec.sources.corpora._streams import (
    Review,
    as_id,
    as_number,
    is_wanted,
    review_events,
    review_rows,
    streamed,
)

_SPAN = re.compile(r"(\d\d?):(\d\d?)\s*-\s*(\d\d?):(\d\d?)")
_OWN_COLUMNS = ["item_id", "name", "categories", "tips", "latitude", "longitude"]
_HOURS_COLUMNS = [f"hours.{day}" for day in DAYS]


class YelpSource(Source):
    def __init__(self, folder: Path, skip_broken: bool, files: FileSettings | None = None) -> None:
        super().__init__(folder, skip_broken, files)
        self._paths = {
            name: find_file(folder, f"{name}.json", partial(_is_named, name))
            for name in ("business", "review", "tip")
        }

    def _reviews(self, tally: Tally) -> Iterator[Review]:
        return streamed(self._paths["review"], self.reading("interactions", tally), _review)

    def events(
        self, tally: Tally, numbers: Collection[str] = (), labels: Collection[str] = ()
    ) -> Events:
        return review_events(review_rows(self._reviews(tally)), numbers, labels)

    def review_texts(self, kept: np.ndarray) -> Iterator[str]:
        return (review.text for review in compress(self._reviews(Tally()), kept))

    def tips(self, tally: Tally) -> Iterator[Tip]:
        return streamed(self._paths["tip"], self.reading("tips", tally), _tip)

    def items(self, wanted: set[str] | None, tally: Tally) -> RawItems:
        rows: dict[str, dict[str, Any]] = {}
        for row in streamed(self._paths["business"], self.reading("items", tally), _business):
            if is_wanted(row["item_id"], wanted, rows, tally):
                rows[row["item_id"]] = row
        fixed = [*_OWN_COLUMNS, *_HOURS_COLUMNS]
        attributes = sorted({name for row in rows.values() for name in row} - set(fixed))
        kinds = {"tips": "text", "latitude": "number", "longitude": "number"}
        kinds |= dict.fromkeys(_HOURS_COLUMNS, "hours") | dict.fromkeys(attributes, "category")
        table = pd.DataFrame(list(rows.values()), columns=fixed + attributes, dtype=object)
        return RawItems(table, kinds)


def _is_named(name: str, path: Path) -> bool:
    return bool(re.search(rf"(^|_){name}\.jsonl?(\.gz)?$", path.name.lower()))


def _review(line: str) -> Review:
    record = parse_record(line)
    if "user_id" not in record or "stars" not in record:
        raise WrongFile("expected a review, with user_id, business_id and stars")
    time = None
    if date := as_text(record.get("date")):
        try:
            moment = datetime.fromisoformat(date)
        except ValueError:
            raise ValueError(f"the date should read like 2014-02-21, not {date[:40]!r}") from None
        time = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return Review(
        as_id(record["user_id"]),
        as_id(record.get("business_id")),
        time,
        as_number(record["stars"], "stars"),
        as_text(record.get("text")),
    )


def _tip(line: str) -> Tip:
    record = parse_record(line)
    user, business = as_id(record.get("user_id")), as_id(record.get("business_id"))
    if user is None or business is None or "stars" in record:
        raise WrongFile("expected a tip, with user_id, business_id and text but no stars")
    return Tip(user, business, as_text(record.get("text")))


def _business(line: str) -> dict[str, Any]:
    record = parse_record(line)
    item_id = as_id(record.get("business_id"))
    if item_id is None or "user_id" in record:
        raise WrongFile("expected a business, with business_id and no user_id")
    row: dict[str, Any] = dict(_attributes(dict(_entries(record.get("attributes"), ": "))))
    days: dict[str, list[tuple[int, int]]] = {}
    for day, hours in _entries(record.get("hours"), " "):
        if day not in DAYS:
            raise ValueError(f"hours name the unknown day {day!r}")
        spans = hours.split(",") if isinstance(hours, str) else hours
        spans = spans if isinstance(spans, list) else [spans]
        days.setdefault(day, []).extend(_whole_hours(span) for span in spans if span)
    row |= {f"hours.{day}": _hours_cell(spans) for day, spans in days.items()}
    return row | {
        "item_id": item_id,
        "name": as_text(record.get("name")),
        "categories": as_text(record.get("categories")).replace("\n", ", "),
        "latitude": as_number(record.get("latitude"), "latitude"),
        "longitude": as_number(record.get("longitude"), "longitude"),
    }


def _entries(value: Any, separator: str) -> list[tuple[str, Any]]:
    """A dictionary's, or those of the 2017 form's list of `key<separator>value` strings."""
    if isinstance(value, list):
        return [str(entry).partition(separator)[::2] for entry in value]
    if isinstance(value, dict) or value in (None, "None", ""):
        return list(value.items()) if isinstance(value, dict) else []
    raise ValueError(f"attributes and hours should be objects or lists, not {str(value)[:40]!r}")


def _attributes(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        value = _unquoted(value) if isinstance(value, str) else value
        if isinstance(value, dict):
            yield from _attributes(value, f"{prefix}{key}.")
        elif isinstance(value, bool):
            yield f"{prefix}{key}", "yes" if value else "no"
        elif value is not None:
            yield f"{prefix}{key}", str(value)


@lru_cache(maxsize=4096)
def _unquoted(value: str) -> Any:
    is_literal = value in ("True", "False", "None") or value.startswith(("{", "'", "u'"))
    return parse_literal(value) if is_literal else value


def _whole_hours(span: Any) -> tuple[int, int]:
    """Widened outwards. Equal opening and closing times mean 24 hours."""
    if isinstance(span, dict):
        span = f"{span.get('open')}-{span.get('close')}"
    match = _SPAN.fullmatch(str(span).strip())
    if not match or max(int(match[1]), int(match[3])) > 24:
        raise ValueError(f"hours should read like 8:0-18:30, not {str(span)[:40]!r}")
    opens = (int(match[1]) + int(match[2]) / 60) % 24
    closes = int(match[3]) + int(match[4]) / 60
    first = math.floor(opens)
    return first, min(math.ceil(closes if closes > opens else closes + 24), first + 24)


def _hours_cell(spans: list[tuple[int, int]]) -> str | None:
    """A day's spans in order, with those that touch as one."""
    merged: list[list[int]] = []
    for opens, closes in sorted(spans):
        if merged and opens <= merged[-1][1]:
            merged[-1][1] = min(max(merged[-1][1], closes), merged[-1][0] + 24)
        else:
            merged.append([opens, closes])
    return ",".join(f"{a:02}:00-{b if b <= 24 else b - 24:02}:00" for a, b in merged) or None
