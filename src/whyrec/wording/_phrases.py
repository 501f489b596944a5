"""The phrases that sentences are made of."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

# An item's title by its id. It is empty for an item that has none.
Titles = Callable[[str], str]

LIST_NAMES = {"sampled": "a sampled list", "catalogue": "the catalogue", "given": "the given items"}

LONGEST_TITLE = 160

_MOST_NAMED = 5


def short_title(listing: Mapping[str, Any]) -> str:
    title = " ".join(str(listing.get("title") or listing.get("name") or "").split())
    return title if len(title) <= LONGEST_TITLE else title[: LONGEST_TITLE - 1] + "…"


def item_name(item_id: str, title: str | None) -> str:
    """An id that tells two titles apart stands outside the quotes."""
    if not title:
        return f"item {item_id}"
    plain = title.removesuffix(f" ({item_id})")
    return f'"{plain}"{title[len(plain) :]}'


def item_names(item_ids: Sequence[str], title_of: Titles, most: int = _MOST_NAMED) -> str:
    """As in `"A", "B" and "C"`."""
    names = [item_name(item_id, title_of(item_id)) for item_id in item_ids]
    return listed(shortened(names, most))


def place(rank: int | None) -> str:
    return "not listed" if rank is None else f"#{rank:,}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def those(count: int) -> str:
    words = ("two", "three", "four", "five", "six", "seven", "eight", "nine")
    return "that" if count == 1 else f"those {words[count - 2] if count < 10 else count}"


def shortened(names: list[str], most: int = _MOST_NAMED) -> list[str]:
    """A few of the names, and a count of the rest."""
    if len(names) <= most + 1:
        return names
    return [*names[:most], f"{len(names) - most} more"]


def listed(parts: Sequence[str], last_joint: str = " and ") -> str:
    *first, last = parts
    return f"{', '.join(first)}{last_joint}{last}" if first else last


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
