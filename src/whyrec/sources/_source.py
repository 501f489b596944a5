"""What every source gives, and the count of what it read and dropped."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd


class Interaction(NamedTuple):
    user_id: str | None
    item_id: str | None
    timestamp: float | None
    rating: float | None = None
    text: str | None = None
    split: str | None = None


class Tip(NamedTuple):
    user_id: str
    item_id: str
    text: str


class Mention(NamedTuple):
    user_id: str
    item_id: str
    aspect: str
    opinion: str
    polarity: float


@dataclass
class RawItems:
    """The wanted items, uncleaned. `kinds` maps each feature column to its kind."""

    table: pd.DataFrame
    kinds: dict[str, str]
    optional: list[str] = field(default_factory=list)


class Tally:
    """Rows read and dropped, by table and reason."""

    def __init__(self) -> None:
        self.read: Counter[str] = Counter()
        self.dropped: dict[str, Counter[str]] = defaultdict(Counter)

    def drop(self, table: str, reason: str, rows: int = 1) -> None:
        if rows:
            self.dropped[table][reason] += int(rows)

    def report(self) -> dict[str, Any]:
        return {
            table: {
                "read": read,
                "kept": read - self.dropped[table].total(),
                "dropped": dict(self.dropped[table]),
            }
            for table, read in self.read.items()
        }


class Source:
    """A folder of raw files. Interactions stream, and can be read more than once."""

    def __init__(self, folder: Path, skip_broken: bool) -> None:
        self.folder = folder
        self.skip_broken = skip_broken

    def interactions(self, tally: Tally) -> Iterator[Interaction]:
        raise NotImplementedError

    def items(self, wanted: set[str], tally: Tally) -> RawItems:
        raise NotImplementedError

    def tips(self, tally: Tally) -> Iterator[Tip]:
        return iter(())

    def planted(self) -> dict[str, list[str]]:
        """Each user's true causes, which only the generators know."""
        path = self.folder / "planted.json"
        return json.loads(path.read_text(encoding="utf-8"))["users"] if path.exists() else {}


def is_wanted(item_id: str, wanted: set[str], seen: dict[str, Any], tally: Tally) -> bool:
    """Whether to keep an item's row. The first row of an id wins."""
    if item_id not in wanted:
        tally.drop("items", "no interactions")
    elif item_id in seen:
        tally.drop("items", "repeated item")
    return item_id in wanted and item_id not in seen


def seconds(value: float) -> float:
    """Epoch seconds from seconds, milliseconds, microseconds or nanoseconds."""
    # 1e11 seconds is past the year 5000, and 1e11 milliseconds is 1973.
    while 1e11 <= value < 1e20:
        value /= 1000
    return value
