"""What every source gives."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from whyrec.data import FileSettings, RawItems, Reading, Tally, as_moments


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


class Source:
    """A folder of raw files."""

    # Whether each event is a review, and so says nothing of a purchase.
    are_reviews = True

    def __init__(self, folder: Path, skip_broken: bool, files: FileSettings | None = None) -> None:
        self.folder, self.skip_broken, self.files = folder, skip_broken, files or FileSettings()

    def reading(self, table: str, tally: Tally) -> Reading:
        return Reading(table, self.files, self.skip_broken, tally)

    def events(
        self, tally: Tally, numbers: Collection[str] = (), labels: Collection[str] = ()
    ) -> Events:
        """With those other columns, as floats and as categoricals of strings."""
        raise NotImplementedError

    def event_columns(
        self, rows: pd.DataFrame, tally: Tally
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        """What a recommender gets beside the ids of `Events.rows`, and the header of each role."""
        cells = {"timestamp": as_moments(rows.timestamp.to_numpy())}
        cells |= {"rating": rows.rating.to_numpy()} if "rating" in rows else {}
        return pd.DataFrame(cells), {name: name for name in cells}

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
