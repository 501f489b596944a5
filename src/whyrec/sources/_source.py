"""What every source gives, and the count of what it read and dropped."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.sources._settings import FileSettings


class Interaction(NamedTuple):
    user_id: str | None
    item_id: str | None
    timestamp: float | None
    rating: float | None = None
    text: str | None = None
    split: str | None = None


Measured = tuple[Interaction, list[float | None]]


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
    """The wanted items, uncleaned. `kinds` maps each feature column to its kind.

    `separators` has what stood between the labels of each column of that kind.
    """

    table: pd.DataFrame
    kinds: dict[str, str]
    optional: list[str] = field(default_factory=list)
    separators: dict[str, str] = field(default_factory=dict)


@dataclass
class Events:
    """A row for each line that could be read, in the file's order, and indexed from 0.

    `rows` has `user_id` and `item_id` (categoricals of strings, missing where a line has none) and
    `timestamp` (epoch seconds, or NaN). It has `rating`, `quantity`, `event` and `split` only
    where the file does. `numbers` and `labels` hold the other columns that were asked for.
    """

    rows: pd.DataFrame
    numbers: dict[str, pd.Series] = field(default_factory=dict)
    labels: dict[str, pd.Series] = field(default_factory=dict)
    rating_scale: tuple[float, float] | None = None


class Tally:
    """Rows read and dropped, by table and reason, and a warning for each topic that has one."""

    def __init__(self) -> None:
        self.read: Counter[str] = Counter()
        self.dropped: dict[str, Counter[str]] = defaultdict(Counter)
        self.warnings: dict[str, str] = {}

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

    def __init__(self, folder: Path, skip_broken: bool, files: FileSettings | None = None) -> None:
        self.folder, self.skip_broken, self.files = folder, skip_broken, files or FileSettings()

    def interactions(self, tally: Tally) -> Iterator[Interaction]:
        raise NotImplementedError

    def measured(self, tally: Tally, columns: list[str]) -> Iterator[Measured]:
        """The interactions, each with its number in each of the `columns`."""
        for name in columns:
            if name.lower() not in ("rating", "overall", "stars"):
                raise WhyrecError(f"cleaning.at_least: there is no column '{name}'. Use rating.")
        return ((row, [row.rating] * len(columns)) for row in self.interactions(tally))

    def events(
        self, tally: Tally, numbers: Collection[str] = (), labels: Collection[str] = ()
    ) -> Events:
        """With those other columns, as floats and as categoricals of strings."""
        read = [(*row[:4], row.split, *more) for row, more in self.measured(tally, list(numbers))]
        names = ["user_id", "item_id", "timestamp", "rating", "split"]
        table = pd.DataFrame(read, columns=[*names, *range(len(numbers))])
        types = {"user_id": "category", "item_id": "category", "timestamp": float, "rating": float}
        rows = table[names].astype(types)
        rows = rows.drop(columns=[n for n in ("rating", "split") if rows[n].isna().all()])
        return Events(rows, {name: table[n].astype(float) for n, name in enumerate(numbers)})

    def review_texts(self, kept: np.ndarray) -> Iterator[str] | None:
        """The review of each row of `events` that is `kept`, or None if the files have none."""
        return (row.text or "" for row in compress(self.interactions(Tally()), kept))

    def field_name(self, header: str) -> str:
        """Our name for one of the items' columns."""
        return header

    def items(self, wanted: set[str] | None, tally: Tally) -> RawItems:
        """With None, every listed item."""
        raise NotImplementedError

    def tips(self, tally: Tally) -> Iterator[Tip]:
        return iter(())

    def refuse(self, problem: str, table: str, tally: Tally) -> None:
        """Stop at a row that was read but makes no sense, or skip and count it."""
        if not self.skip_broken:
            raise WhyrecError(
                f"{problem}. Fix it, or set cleaning.skip_broken_lines=true to skip and count"
                " such lines."
            )
        tally.drop(table, "broken line")

    def planted(self) -> dict[str, list[str]]:
        """Each user's true causes, which only the generators know."""
        path = self.folder / "planted.json"
        return json.loads(path.read_text(encoding="utf-8"))["users"] if path.exists() else {}


def is_wanted(item_id: str, wanted: set[str] | None, seen: dict[str, Any], tally: Tally) -> bool:
    """Whether to keep an item's row. The first row of an id wins."""
    wanted = {item_id} if wanted is None else wanted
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
