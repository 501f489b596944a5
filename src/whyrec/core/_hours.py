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
