"""A day's opening hours, written as one span such as `18:00-02:00`."""

import re
from functools import lru_cache

from whyrec.core._errors import WhyrecError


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
