"""Numbers and dates as people write them. What could mean two things is never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from dateutil import parser

from whyrec.core import WhyrecError
from whyrec.sources._source import seconds

Cell = tuple[str, Any]

_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|\d*)(?:[{mark}]\d+)?(?:[eE][+-]?\d{{1,3}})?"
    )
    for mark, group in ((".", ", '’\u00a0\u202f"), (",", ". '’\u00a0\u202f"))
}
_DAY_AND_MONTH = re.compile(r"(\d\d?)[./-](\d\d?)[./-](?:\d{4}|\d\d)(?!\d)")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or value != value


def to_number(value: Any, decimal: str) -> float | None:
    if not isinstance(value, str):
        is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
        return float(value) if is_number else None
    text = value.replace("−", "-").strip("$€£¥ \u00a0")
    if not re.match(r"[+-]?[.,]?\d", text) or not _NUMBER[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\d{decimal}eE+-]", "", text).replace(",", "."))


def decimal_mark(cells: Iterable[Cell], name: str, delimiter: str | None) -> str:
    """The mark that a column's own values show. `1,234` alone shows neither."""
    shown: dict[str, Cell] = {}
    doubtful = None
    for place, value in cells:
        if isinstance(value, str) and ("." in value or "," in value):
            point, comma = to_number(value, "."), to_number(value, ",")
            if (point is None) != (comma is None):
                shown.setdefault("." if comma is None else ",", (place, value))
            elif point != comma and ("," in value or delimiter == ";"):
                doubtful = doubtful or (place, value)
    if len(shown) == 2:
        (place, value), (other, _) = shown[","], shown["."]
        raise WhyrecError(
            f"{place}: {name} is {value!r}, but has a decimal point at {other}. Use one mark."
        )
    if doubtful and not shown:
        raise WhyrecError(
            f"{doubtful[0]}: {name} {doubtful[1]!r} could hold a decimal or a thousands mark."
            " Set columns.decimal to point or comma."
        )
    return next(iter(shown), ".")


def is_day_first(cells: Iterable[Cell]) -> bool:
    """The order that a column's own dates show. 01/02/2024 alone shows neither."""
    doubtful = None
    for place, value in cells:
        if isinstance(value, str) and (match := _DAY_AND_MONTH.match(value.strip())):
            first, second = int(match[1]), int(match[2])
            if max(first, second) > 12:
                return first > 12
            if first != second:
                doubtful = doubtful or (place, value)
    if doubtful:
        raise WhyrecError(
            f"{doubtful[0]}: the date {doubtful[1]!r} could have the day or the month first."
            " Set columns.date_order to day_first or month_first."
        )
    return False


def to_timestamp(value: Any, decimal: str, day_first: bool) -> float | None:
    """Epoch seconds. A date without a zone is taken as UTC."""
    if is_blank(value):
        return None
    if isinstance(value, date):
        value = value.isoformat()
    if (number := to_number(value, decimal)) is not None:
        if isinstance(value, str) and re.fullmatch(r"\d[.,]?\d{0,6}E\+\d\d", value):
            raise ValueError(f"the time {value!r} was rounded by a spreadsheet")
        return seconds(number)
    return _parse_date(str(value).strip(), day_first)


@lru_cache(maxsize=65_536)
def _parse_date(text: str, day_first: bool) -> float:
    numeric = _DAY_AND_MONTH.match(text)
    try:
        # Two different defaults expose a text that leaves the year, month or day out.
        moment, again = (
            parser.parse(text[:100], default=default, dayfirst=day_first and bool(numeric))
            for default in (datetime(2000, 1, 1), datetime(2001, 2, 2))
        )
    except (ValueError, OverflowError):
        raise ValueError(f"{text[:40]!r} is neither a date nor epoch seconds") from None
    if moment != again:
        raise ValueError(f"{text[:40]!r} is not a whole date")
    if numeric and int(numeric[2 if day_first else 1]) > 12:
        raise ValueError(f"{text!r} is not {'day' if day_first else 'month'} first, as others are")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
