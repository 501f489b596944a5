"""A day's opening hours, written as `18:00-02:00`, or with a break as `11:00-14:00,17:00-22:00`."""

import re
from functools import lru_cache

from whyrec.core._errors import WhyrecError


def day_of(field: str) -> str:
    return field.rpartition(".")[2]


@lru_cache(maxsize=1024)
def parse_hours(value: str) -> tuple[int, int]:
    """The first opening and the last closing hour. Closing passes 24 on the next day."""
    spans = [re.fullmatch(r"([01]\d|2[0-3]):00-([01]\d|2[0-4]):00", s) for s in value.split(",")]
    hours = [(int(span[1]), int(span[2])) for span in spans if span]
    if len(hours) < len(spans):
        raise WhyrecError(f"Hours should read like 08:00-19:00, not {value!r}.")
    reopens, closes = hours[-1]
    return hours[0][0], closes if closes > reopens else closes + 24


DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def describe_hours(day: str, before: str | None, after: str | None) -> str:
    if after is None:
        return f"closed on {day}"
    opens, closes = parse_hours(after)
    if before is not None and before.count(",") == after.count(","):
        opened, closed = parse_hours(before)
        if opens == opened:
            return f"closes {day} at {_clock(closes)} instead of {_clock(closed)}"
        if closes == closed:
            return f"opens {day} at {_clock(opens)} instead of {_clock(opened)}"
    return hours_as_cause(day, after, None)


def hours_as_cause(day: str, own: str | None, other: str | None) -> str:
    """A day's hours, by what tells them from the `other` hours."""
    if own is None:
        return f"closed on {day}"
    opens, closes = parse_hours(own)
    other_opens, other_closes = parse_hours(other) if other else (None, None)
    if "," in own:
        spans = (f"from {_clock(a)} to {_clock(b)}" for a, b in map(parse_hours, own.split(",")))
        return f"open {' and '.join(spans)} on {day}"
    if closes - opens == 24:
        return f"open all day on {day}"
    if opens == other_opens:
        return f"open until {_clock(closes)} on {day}"
    if closes == other_closes:
        return f"open from {_clock(opens)} on {day}"
    return f"open from {_clock(opens)} to {_clock(closes)} on {day}"


def _clock(hour: int) -> str:
    named = {0: "midnight", 12: "noon"}
    return named.get(hour % 24) or f"{hour % 12} {'am' if hour % 24 < 12 else 'pm'}"
