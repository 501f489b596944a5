"""Finds the column of the events from which a model's ratings, weights or times were made."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import Query, WhyrecError
from whyrec.data import EventTable

# The ways in which several events of one item give it one value.
_FOLDS = ("sum", "last", "first", "max", "mean")
# Wide enough for weights in float32. Times are large, so they are held to a millisecond instead.
_SAME_SHARE, _SAME_TIME = 1e-6, 1e-3


@dataclass(frozen=True)
class Reading:
    """A field is `slope` times the column `header`, plus `offset`. Text is passed as it is."""

    header: Any
    fold: str = "last"
    slope: float = 1.0
    offset: float = 0.0

    def over(
        self, stored: np.ndarray, query: Query, events: np.ndarray, groups: np.ndarray | None
    ) -> np.ndarray:
        """The query's values, of the type of `stored`, which stands in where one is not stated.

        `events` is a mask of the history. Those with one number in `groups` give one value.
        """
        if self.header not in query.events:
            return stored
        column = query.events[self.header][events]
        if stored.dtype.kind not in "iufM":
            column = np.asarray(column, object)
            column = column if groups is None else column[_ends(groups, "last")]
            return np.where(pd.isna(column), stored, column).astype(stored.dtype)
        if (numbers := as_numbers(column)) is None:
            raise WhyrecError(f"history: '{self.header}' must hold numbers or times, as it does.")
        if groups is not None:
            numbers = folded(numbers, groups, self.fold)
        values, is_stated = stored.copy(), np.isfinite(numbers)
        values[is_stated] = _as_type(self.slope * numbers[is_stated] + self.offset, stored.dtype)
        return values


def as_numbers(column: Any) -> np.ndarray | None:
    """Floats, with times in seconds and NaN for what is not stated. None for other text."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        return column.astype(np.float64)
    cells = pd.Series(column)
    if cells.dtype.kind != "M":
        with suppress(TypeError, ValueError):
            return cells.to_numpy(np.float64, na_value=np.nan)
    with suppress(TypeError, ValueError):
        times = pd.to_datetime(cells, utc=True, format="ISO8601")
        return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return None


def _as_type(numbers: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "M":
        return (numbers * 1e6).round().astype("M8[us]").astype(dtype)
    return numbers if dtype.kind == "f" else numbers.round()


def _ends(groups: np.ndarray, end: str) -> np.ndarray:
    """Where the first or the last event of each group is."""
    if end == "first":
        return np.unique(groups, return_index=True)[1]
    return len(groups) - 1 - np.unique(groups[::-1], return_index=True)[1]


def folded(numbers: np.ndarray, groups: np.ndarray, fold: str) -> np.ndarray:
    """One number for each of the `groups`, which run from 0 with no gap."""
    if fold in ("first", "last"):
        return numbers[_ends(groups, fold)]
    if fold == "max":
        highest = np.full(groups.max(initial=-1) + 1, np.nan)
        np.fmax.at(highest, groups, numbers)
        return highest
    totals = np.bincount(groups, numbers)
    return totals if fold == "sum" else totals / np.bincount(groups)


def find_reading(
    name: str, stored: np.ndarray, table: EventTable, rows: np.ndarray, groups: np.ndarray
) -> Reading | None:
    """The reading of the table's `rows` that gives the `stored` value of every group, if any."""
    if stored.dtype.kind not in "iufM":
        if name not in table.headers:
            return None
        theirs = np.asarray(table.array(name)[rows], object)[_ends(groups, "last")]
        return Reading(name) if pd.Series(theirs).equals(pd.Series(stored, dtype=object)) else None
    wanted = as_numbers(stored)
    # A field with one value, such as a matrix of ones, says nothing of the events.
    if wanted is None or not np.isfinite(wanted).all() or not np.ptp(wanted):
        return None
    for header, numbers in _columns(name, table):
        is_time = header == table.time
        limit = _SAME_SHARE * np.abs(wanted).max()
        limit = _SAME_TIME + 1e-6 * limit if is_time else limit
        # Where no event repeats, any fold fits. A new rating or time then replaces the old one.
        replaces = is_time or header == table.roles.get("rating")
        folds = sorted(_FOLDS, key=lambda fold: fold != "last") if replaces else _FOLDS
        for fold in folds[: 1 if len(groups) == len(wanted) else None]:
            if line := _line(folded(numbers[rows], groups, fold), wanted, limit):
                return Reading(header, fold, *line)
    return None


def _columns(name: str, table: EventTable) -> Iterator[tuple[Any, np.ndarray]]:
    """The column of the field's own name comes first."""
    for header in sorted(table.headers, key=lambda header: header != name):
        if (numbers := as_numbers(table.array(header))) is not None:
            yield header, numbers


def _line(given: np.ndarray, wanted: np.ndarray, limit: float) -> tuple[float, float] | None:
    """The slope and the offset that take each given number to within `limit` of the wanted one."""
    if not np.isfinite(given).all() or not np.ptp(given):
        return None
    low, high, far = given.argmin(), given.argmax(), np.abs(given).argmax()
    lines = [(1.0, 0.0), (wanted[far] / given[far], 0.0)]
    # Some line passes through any two values, so it takes a third to show one.
    if ((given > given[low]) & (given < given[high])).any():
        slope = (wanted[high] - wanted[low]) / (given[high] - given[low])
        lines.append((slope, wanted[low] - slope * given[low]))
    fitting = (line for line in lines if (abs(line[0] * given + line[1] - wanted) <= limit).all())
    return next(fitting, None)
