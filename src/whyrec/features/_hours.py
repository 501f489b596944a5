"""Opening hours: one span a day, such as `18:00-02:00`, over the 168 hours of a week."""

import re
from functools import lru_cache

from whyrec.core import WhyrecError
from whyrec.sources import DAYS

WEEK_HOURS = 168


def day_of(field: str) -> str:
    return field.rpartition(".")[2]


@lru_cache(maxsize=1024)
def parse_hours(value: str) -> tuple[int, int]:
    """The opening and closing hour. Closing passes 24 when it falls on the next day."""
    match = re.fullmatch(r"(\d\d):00-(\d\d):00", value)
    if not match or int(match[1]) > 23 or int(match[2]) > 24:
        raise WhyrecError(f"Hours should read like 08:00-19:00, not {value!r}.")
    opens, closes = int(match[1]), int(match[2])
    return opens, closes if closes > opens else closes + 24


def format_hours(opens: int, closes: int) -> str:
    return f"{opens:02}:00-{closes if closes <= 24 else closes - 24:02}:00"


@lru_cache(maxsize=8192)
def open_hours(field: str, value: str) -> list[int]:
    """Positions in the week, from Monday 0:00. Sunday night runs on into Monday."""
    midnight = 24 * DAYS.index(day_of(field))
    return [(midnight + hour) % WEEK_HOURS for hour in range(*parse_hours(value))]


def other_hours(value: str | None, usual: tuple[str, ...]) -> list[str | None]:
    """What a day may switch to: closed, one end moved, or for a closed day some usual hours."""
    if value is None:
        return list(usual)
    opens, closes = parse_hours(value)
    shifts = (-1, 1, -2, 2, -3, 3, -4, 4, -6, 6)
    spans = [
        span for shift in shifts for span in ((opens, closes + shift), (opens + shift, closes))
    ]
    return [*(format_hours(a, b) for a, b in spans if 0 <= a < 24 and 0 < b - a <= 24), None]
