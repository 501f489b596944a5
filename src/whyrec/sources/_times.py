"""Times as people write them. A date that could mean two days is never guessed."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from dateutil import parser
from pandas.tseries.api import guess_datetime_format

from whyrec.core import WhyrecError
from whyrec.sources._cells import Cell, any_number, cell_text, is_blank
from whyrec.sources._settings import ColumnSettings
from whyrec.sources._source import seconds

# Three numbers, the last of them a year, perhaps after a weekday or a time of day.
_NUMERIC_DATE = re.compile(
    r"(?:[A-Za-z]+,? |\d\d?:\d\d\S* )?"
    r"(\d\d?)(?:[./-] ?| )(\d\d?)(?:[./-] ?| )(\d{4}(?!\d)|\d\d(?![\d:]))"
)
_COMPACT = {"%Y%m%d": 8, "%Y%m%d%H%M": 12, "%Y%m%d%H%M%S": 14, "%d%m%Y": 8, "%m%d%Y": 8}
_SHORT = ("%y%m%d", "%d%m%y", "%m%d%y")
# A spreadsheet counts days, and these are the first of 1970 and of 2100.
_FIRST_SERIAL, _LAST_SERIAL = 25_569, 73_051


class TimeFormat(NamedTuple):
    """`pattern` is as `columns.date_format` has it. With None, each time shows its own."""

    pattern: str | None = None
    day_first: bool = False

    def read(self, value: Any) -> float | None:
        """Epoch seconds. A date without a zone is taken as UTC."""
        if is_blank(value):
            return None
        if isinstance(value, date):
            return _parse(value.isoformat(), "iso", False)
        return _parse(cell_text(value).strip(), *self)

    def reading(self, examples: list[Cell]) -> list[float | None] | None:
        """The times, or None if one of them has another format."""
        try:
            return [self.read(value) for _, value in examples]
        except ValueError:
            return None


def time_examples(cells: Iterable[Cell]) -> list[Cell]:
    """A cell for each day and each way of writing it, so that any number of rows fits in memory."""
    examples: dict[tuple[str, int], Cell] = {}
    for place, value in cells:
        if not is_blank(value):
            text = cell_text(value)
            start = text[:5] if len(text) > 8 and text[:9].isdigit() else text[:12]
            examples.setdefault((start, len(text)), (place, value))
    return list(examples.values())


def time_format(examples: list[Cell], columns: ColumnSettings) -> TimeFormat:
    """What the settings say, or else what the times themselves show."""
    if columns.date_format:
        return TimeFormat(columns.date_format)
    texts = [(place, cell_text(v).strip()) for place, v in examples if not isinstance(v, date)]
    numbers = [any_number(text) for _, text in texts]
    if not texts or None in numbers:
        return TimeFormat(None, _is_day_first(texts, columns.date_order))
    if all(_FIRST_SERIAL <= (number or 0) < _LAST_SERIAL for number in numbers):
        return TimeFormat("spreadsheet")
    # Six digits may also be a counter, as which an environment without a schema has read them.
    if columns.unlisted and any(_is_compact(texts, pattern, 6) for pattern in _SHORT):
        raise WhyrecError(
            f"{texts[0][0]}: the time {texts[0][1]!r} could be a date or a count. Set"
            " columns.date_format to its pattern, such as %y%m%d, or to epoch."
        )
    compact = [pattern for pattern, size in _COMPACT.items() if _is_compact(texts, pattern, size)]
    if compact == ["%d%m%Y", "%m%d%Y"]:
        spelt = [(place, f"{text[:2]}/{text[2:4]}/{text[4:]}") for place, text in texts]
        return TimeFormat(compact[not _is_day_first(spelt, columns.date_order)])
    return TimeFormat(compact[0] if compact else "epoch")


def one_pattern(examples: list[Cell], found: TimeFormat) -> str | None:
    """The pattern that reads every example as `found` does, if there is one."""
    if found.pattern or not (times := found.reading(examples)):
        return found.pattern
    texts = [value for _, value in examples[:50] if isinstance(value, str)]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(text, dayfirst=found.day_first) for text in texts]
    patterns = filter(None, dict.fromkeys(["iso", *guesses]))
    return next((p for p in patterns if TimeFormat(p).reading(examples) == times), None)


def _is_compact(texts: list[Cell], pattern: str, digits: int) -> bool:
    if any(len(text) != digits for _, text in texts):
        return False
    times = TimeFormat(pattern).reading(texts) or [None]
    return all(time is not None and 0 <= time < 4e9 for time in times)


def _is_day_first(texts: list[Cell], order: str | None) -> bool:
    """The order that a column's own dates show. 01/02/2024 alone shows neither."""
    dates = [(place, match) for place, text in texts if (match := _NUMERIC_DATE.match(text))]
    if order or not dates:
        return order == "day_first"
    first, second, last = ([int(match[n]) for _, match in dates] for n in (1, 2, 3))
    # Years vary less than days do, which is the only sign that a short year comes first.
    if max(second) <= 12 and max(last) <= 31 and (max(first) > 31 or _span(first) < _span(last)):
        place, match = dates[0]
        raise WhyrecError(
            f"{place}: the date {match.string!r} could have the year or the day first. Set"
            " columns.date_format to its pattern, such as %y-%m-%d or %d/%m/%y %H:%M."
        )
    doubtful = None
    for (place, match), one, other in zip(dates, first, second, strict=True):
        if max(one, other) > 12:
            return one > 12
        if one != other:
            doubtful = doubtful or (place, match.string)
    if doubtful:
        raise WhyrecError(
            f"{doubtful[0]}: the date {doubtful[1]!r} could have the day or the month first."
            " Set columns.date_order to day_first or month_first, or set columns.date_format."
        )
    return False


def _span(numbers: list[int]) -> int:
    return max(numbers) - min(numbers)


@lru_cache(maxsize=65_536)
def _parse(text: str, pattern: str | None, day_first: bool) -> float:
    if pattern in (None, "epoch", "spreadsheet") and (number := any_number(text)) is not None:
        if "E" in text and re.fullmatch(r"\d[.,]?\d{0,6}E\+\d\d", text):
            raise ValueError(f"the time {text!r} was rounded by a spreadsheet")
        return (number - _FIRST_SERIAL) * 86_400 if pattern == "spreadsheet" else seconds(number)
    if pattern is None:
        moment = _any_date(text, day_first)
    else:
        try:
            is_iso = pattern == "iso"
            moment = datetime.fromisoformat(text) if is_iso else datetime.strptime(text, pattern)
        except ValueError:
            raise ValueError(
                f"the time {text[:40]!r} does not fit columns.date_format, which is {pattern}"
            ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _any_date(text: str, day_first: bool) -> datetime:
    numeric = _NUMERIC_DATE.match(text)
    try:
        # Two different defaults expose a text that leaves the year, month or day out.
        moment, again = (
            parser.parse(text[:100], default=default, dayfirst=day_first and bool(numeric))
            for default in (datetime(2000, 1, 1), datetime(2001, 2, 2))
        )
    except (ValueError, ArithmeticError):
        raise ValueError(
            f"{text[:40]!r} is neither a date nor epoch seconds, and columns.date_format is not set"
        ) from None
    if moment != again:
        raise ValueError(f"{text[:40]!r} is not a whole date, and columns.date_format is not set")
    if numeric and int(numeric[2 if day_first else 1]) > 12:
        raise ValueError(f"{text!r} is not {'day' if day_first else 'month'} first, as others are")
    return moment
