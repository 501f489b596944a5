"""A column of times. A date that could mean two days is never guessed."""

import warnings
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from whyrec.core import WhyrecError
from whyrec.data._settings import ColumnSettings
from whyrec.data.cells._cells import any_number
from whyrec.data.cells._table import Column

# Three numbers, the last of them a year, perhaps after a weekday or a time of day.
_NUMERIC_DATE = (
    r"^(?:[A-Za-z]+,? |\d\d?:\d\d\S* )?"
    r"(\d\d?)(?:[./-] ?| )(\d\d?)(?:[./-] ?| )(\d{4}(?!\d)|\d\d(?![\d:]))"
)
_ISO = r"\d{4}(?:\D\d\d?\D\d|\d{4})"
_TIME_OF_DAY = r"\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?(?: ?[+-]\d\d:?\d\d)?"
_ZONE_NAME = r"(:\d\d[\d.]*(?: ?[AP]M)?) (?:UTC|[A-Z]{2,3}T)$"
_ROUNDED = r"\d[.,]?\d{0,6}E\+\d\d"
_COMPACT = {"%Y%m%d": 8, "%Y%m%d%H%M": 12, "%Y%m%d%H%M%S": 14, "%d%m%Y": 8, "%m%d%Y": 8}
_SHORT = ("%y%m%d", "%d%m%y", "%m%d%y")
# A spreadsheet counts days, and these are the first of 1970 and of 2100.
_FIRST_SERIAL, _LAST_SERIAL = 25_569, 73_051


class TimeFormat(NamedTuple):
    """`pattern` is as `columns.date_format` has it. With None, each time shows its own."""

    pattern: str | None = None
    day_first: bool = False

    def read(self, texts: pd.Series) -> np.ndarray:
        """Epoch seconds, or NaN. A date without a zone is taken as UTC."""
        if self.pattern == "spreadsheet":
            return ((_numbers(texts) - _FIRST_SERIAL) * 86_400).round(3)
        if self.pattern == "epoch":
            return seconds(_numbers(texts))
        if self.pattern not in (None, "iso"):
            # pandas reads "now" whatever the pattern.
            return _dates(texts.where(texts.str.contains(r"\d")), self.pattern)
        texts = texts.str.replace(_ZONE_NAME, r"\1", regex=True)
        numbers = _numbers(texts) if self.pattern is None else np.full(len(texts), np.nan)
        times = _dates(texts.where(texts.str.match(_ISO) & np.isnan(numbers)), "ISO8601")
        times = np.where(np.isnan(times), seconds(numbers), times)
        if self.pattern is None and (rest := np.isnan(times)).any():
            times[rest] = _any_dates(texts[rest], self.day_first)
        return times


def seconds(numbers: np.ndarray) -> np.ndarray:
    """Epoch seconds from seconds, milliseconds, microseconds or nanoseconds."""
    # 1e11 seconds is past the year 5000, and 1e11 milliseconds is 1973.
    for _ in range(3):
        numbers = np.where((numbers >= 1e11) & (numbers < 1e20), numbers / 1000, numbers)
    return numbers


def read_times(column: Column, form: TimeFormat) -> np.ndarray:
    if column.cells.dtype.kind == "M":
        return _dates(column.cells, None)
    texts, times = _written(column), np.full(len(column.counts), np.nan)
    times[texts.index] = form.read(texts)
    if column.is_mixed:
        dates = pd.Series([v if isinstance(v, date) else None for v in column.values], dtype=object)
        times = np.where(dates.notna(), _dates(dates, None), times)
    is_wrong = np.isnan(times) & ~column.is_blank
    if is_wrong.any():
        is_rounded = column.texts.str.fullmatch(_ROUNDED).to_numpy(bool)
        column.refuse(is_rounded, lambda text: f"the time {text!r} was rounded by a spreadsheet")
        unfit = f"does not fit columns.date_format, which is {form.pattern}"
        unknown = "is neither a whole date like the others nor epoch seconds"
        fix = "Fix it or that setting" if form.pattern else "Fix it or set columns.date_format"
        column.refuse(is_wrong, lambda text: f"{text!r} {unfit if form.pattern else unknown}", fix)
    return times[column.codes]


def time_format(column: Column, columns: ColumnSettings) -> TimeFormat:
    """What the settings say, or else what the times themselves show."""
    if columns.date_format or (texts := _written(column)).empty:
        return TimeFormat(columns.date_format)
    if np.isnan(numbers := _numbers(texts)).any():
        return TimeFormat(None, _is_day_first(texts, column, columns.date_order))
    if numbers.min() >= _FIRST_SERIAL and numbers.max() < _LAST_SERIAL:
        return TimeFormat("spreadsheet")
    # Without a schema, six digits are read as a counter, not as a date.
    if columns.unlisted and any(_is_compact(texts, pattern, 6) for pattern in _SHORT):
        raise WhyrecError(
            f"{column.place(texts.index[0])}: the time {texts.iloc[0]!r} could be a date or a"
            " count. Set columns.date_format to its pattern, such as %y%m%d, or to epoch."
        )
    compact = [pattern for pattern, size in _COMPACT.items() if _is_compact(texts, pattern, size)]
    if compact == ["%d%m%Y", "%m%d%Y"]:
        spelt = texts.str.replace(r"^(..)(..)", r"\1/\2/", regex=True)
        return TimeFormat(compact[not _is_day_first(spelt, column, columns.date_order)])
    return TimeFormat(compact[0] if compact else "epoch")


def one_pattern(column: Column, found: TimeFormat) -> str | None:
    """The pattern that reads every time as `found` does, if there is one."""
    if found.pattern:
        return found.pattern
    texts = _written(column)
    times = found.read(texts)
    texts, times = texts[~np.isnan(times)], times[~np.isnan(times)]
    patterns = ["iso", *_guesses(texts, found.day_first)]
    return next((p for p in patterns if np.array_equal(TimeFormat(p).read(texts), times)), None)


def _written(column: Column) -> pd.Series:
    """The distinct values that are text or numbers, by their numbers in the column."""
    if column.cells.dtype.kind == "M":
        return pd.Series([], dtype=object)
    is_written = ~column.is_blank
    if column.is_mixed:
        is_written &= np.array([not isinstance(value, date) for value in column.values], bool)
    return column.texts[is_written].str.strip()


def _numbers(texts: pd.Series) -> np.ndarray:
    is_plain = texts.str.fullmatch(r"-?[0-9]+(\.[0-9]+)?").to_numpy(bool)
    is_other = texts.str.fullmatch(r"[+-]?[\d.,'’ \xa0]+([eE]\+?\d+)?").to_numpy(bool) & ~is_plain
    is_other &= ~texts.str.fullmatch(_ROUNDED).to_numpy(bool)
    numbers = np.full(len(texts), np.nan)
    numbers[is_plain] = texts[is_plain].astype(float)
    numbers[is_other] = np.array([any_number(text) for text in texts[is_other]], float)
    return numbers


def _dates(cells: pd.Series, pattern: str | None, day_first: bool = False) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(cells, "coerce", day_first, utc=True, format=pattern)
    microseconds = moments.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (microseconds - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _guesses(texts: pd.Series, day_first: bool) -> list[str]:
    # pandas finds no pattern for an afternoon.
    mornings = [text[:100].replace("PM", "AM") for text in texts.dropna().iloc[:50]]
    with warnings.catch_warnings(action="ignore"):
        patterns = [guess_datetime_format(text, day_first) for text in mornings]
    return [pattern for pattern in dict.fromkeys(patterns) if pattern]


def _date_parts(texts: pd.Series) -> pd.DataFrame:
    return texts.str.extract(_NUMERIC_DATE).astype(float)


def _any_dates(texts: pd.Series, day_first: bool) -> np.ndarray:
    """pandas would make up a part that a date lacks, and swap a month above 12 with the day."""
    days, parts = texts.str.replace(_TIME_OF_DAY, " ", regex=True), _date_parts(texts)
    is_whole = days.str.count(r"\d+") + days.str.contains("[A-Za-z]{3}") >= 3
    texts = texts.str[:100].where(is_whole & ~(parts[1 if day_first else 0] > 12))
    times = np.full(len(texts), np.nan)
    for group, is_day_first in ((parts[0].notna(), day_first), (parts[0].isna(), False)):
        # One pattern is far quicker than reading each date by itself.
        for pattern in [*_guesses(texts[group], is_day_first)[:1], "mixed"]:
            rest = np.isnan(times) & group.to_numpy()
            times[rest] = _dates(texts[rest], pattern, is_day_first)
    return times


def _is_compact(texts: pd.Series, pattern: str, digits: int) -> bool:
    if (texts.str.len() != digits).any():
        return False
    times = _dates(texts, pattern)
    return bool(((times >= 0) & (times < 4e9)).all())


def _is_day_first(texts: pd.Series, column: Column, order: str | None) -> bool:
    """The order that a column's own dates show. 01/02/2024 alone shows neither."""
    if order or (parts := _date_parts(texts[~texts.str.match(_ISO)]).dropna()).empty:
        return order == "day_first"
    first, second, last = (parts[n] for n in range(3))
    # Years vary less than days do, which is the only sign that a short year comes first.
    is_year_like = first.max() > 31 or np.ptp(first) < np.ptp(last)
    if second.max() <= 12 and last.max() <= 31 and is_year_like:
        raise WhyrecError(
            f"{column.place(parts.index[0])}: the date {texts[parts.index[0]]!r} could have the"
            " year or the day first. Set columns.date_format to its pattern, such as %y-%m-%d or"
            " %d/%m/%y %H:%M."
        )
    if (is_telling := (first > 12) | (second > 12)).any():
        return bool(first[is_telling.idxmax()] > 12)
    if (first != second).any():
        doubtful = (first != second).idxmax()
        raise WhyrecError(
            f"{column.place(doubtful)}: the date {texts[doubtful]!r} could have the day or the"
            " month first. Set columns.date_order to day_first or month_first, or set"
            " columns.date_format."
        )
    return False
