"""Opening hours over the 168 hours of a week, and the hours that a day may switch to."""

from functools import lru_cache

from whyrec.core import day_of, parse_hours
from whyrec.sources import DAYS

WEEK_HOURS = 168


def format_hours(opens: int, closes: int) -> str:
    return f"{opens:02}:00-{closes if closes <= 24 else closes - 24:02}:00"


@lru_cache(maxsize=8192)
def open_hours(field: str, value: str) -> list[int]:
    """Positions in the week, from Monday 0:00. Sunday night runs on into Monday."""
    midnight = 24 * DAYS.index(day_of(field))
    spans = map(parse_hours, value.split(","))
    return [(midnight + hour) % WEEK_HOURS for span in spans for hour in range(*span)]


def other_hours(value: str | None, usual: tuple[str, ...]) -> list[str | None]:
    """What a day may switch to: closed, one end moved, or for a closed day some usual hours."""
    if value is None:
        return list(usual)
    spans = [parse_hours(span) for span in value.split(",")]
    (opens, pauses), (reopens, closes) = spans[0], spans[-1]
    days = [
        day
        for shift in (-1, 1, -2, 2, -3, 3, -4, 4, -6, 6)
        for day in ([*spans[:-1], (reopens, closes + shift)], [(opens + shift, pauses), *spans[1:]])
        if all(0 <= a < 24 and 0 < b - a <= 24 for a, b in day)
    ]
    return [*(",".join(format_hours(*span) for span in day) for day in days), None]
