"""What every source gives, and the count of what it read and dropped."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError
from whyrec.sources._settings import FileSettings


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

    def add(self, other: "Tally") -> None:
        self.read.update(other.read)
        self.warnings |= other.warnings
        for table, reasons in other.dropped.items():
            self.dropped[table].update(reasons)

    def report(self) -> dict[str, Any]:
        return {
            table: {
                "read": read,
                "kept": read - self.dropped[table].total(),
                "dropped": dict(self.dropped[table]),
            }
            for table, read in self.read.items()
        }


@dataclass
class Reading:
    """One table being read. A broken line stops that, or is skipped and counted."""

    table: str
    files: FileSettings = field(default_factory=FileSettings)
    skip_broken: bool = False
    tally: Tally = field(default_factory=Tally)
    # Finding a row's line means going through the file again, so it waits until it is shown.
    first_problem: Callable[[], str] | None = None

    def setting(self, name: str) -> Any:
        return self.files.of(self.table, name)

    def refuse(
        self,
        place: Callable[[], str],
        why: object,
        fix: str = "Fix it",
        rows: int = 1,
        reason: str = "broken line",
    ) -> None:
        def problem() -> str:
            return (
                f"{place()}: {why}. {fix}, or set cleaning.skip_broken_lines=true to skip and"
                " count what cannot be read."
            )

        if not self.skip_broken:
            raise WhyrecError(problem())
        self.first_problem = self.first_problem or problem
        self.tally.read[self.table] += rows
        self.tally.drop(self.table, reason, rows)

    def refuse_nothing_read(self) -> None:
        if self.first_problem:
            fault = self.first_problem().partition(", or set cleaning.skip_broken_lines")[0]
            raise WhyrecError(f"{fault}. No line of the file could be read.")


class Source:
    """A folder of raw files."""

    def __init__(self, folder: Path, skip_broken: bool, files: FileSettings | None = None) -> None:
        self.folder, self.skip_broken, self.files = folder, skip_broken, files or FileSettings()

    def reading(self, table: str, tally: Tally) -> Reading:
        return Reading(table, self.files, self.skip_broken, tally)

    def events(
        self, tally: Tally, numbers: Collection[str] = (), labels: Collection[str] = ()
    ) -> Events:
        """With those other columns, as floats and as categoricals of strings."""
        raise NotImplementedError

    def review_texts(self, kept: np.ndarray) -> Iterator[str] | None:
        """The review of each row of `events` that is `kept`, or None if the files have none."""
        raise NotImplementedError

    def field_name(self, header: str) -> str:
        """Our name for one of the items' columns."""
        return header

    def items(self, wanted: set[str] | None, tally: Tally) -> RawItems:
        """With None, every listed item."""
        raise NotImplementedError

    def tips(self, tally: Tally) -> Iterator[Tip]:
        return iter(())

    def planted(self) -> dict[str, list[str]]:
        """Each user's true causes, which only the generators know."""
        path = self.folder / "planted.json"
        return json.loads(path.read_text(encoding="utf-8"))["users"] if path.exists() else {}
