"""Edits and items in words."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from whyrec.core import day_of, parse_hours

if TYPE_CHECKING:
    from whyrec.core import Edit

LIST_NAMES = {"sampled": "a sampled list", "catalogue": "the catalogue", "given": "the given items"}

LONGEST_TITLE = 160

_METRES_A_DEGREE = 111_195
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


def item_names(item_ids: Sequence[str], titles: Mapping[str, str], most: int = _MOST_NAMED) -> str:
    """As in `"A", "B" and "C"`."""
    names = [item_name(item_id, titles.get(item_id)) for item_id in item_ids]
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


def describe(edit: "Edit", listing: Mapping[str, Any], titles: Mapping[str, str]) -> str:
    """The edit in the user's units. `listing` gives the latitude that sizes a move east."""
    match edit.kind:
        case "remove":
            return f'remove "{edit.before}"'
        case "replace":
            return f'"{edit.before}" -> "{edit.after}"'
        case "insert":
            return f'add "{edit.after}"'
        case "category":
            return f"{edit.field}: {edit.before or 'not stated'} -> {edit.after or 'not stated'}"
        case "hours":
            return _describe_hours(day_of(edit.field), edit.before, edit.after)
        case "label":
            return f"{edit.field}: {'drop' if edit.before else 'add'} {edit.before or edit.after}"
        case "history":
            return describe_all([edit], listing, titles)
    before, after = float(edit.before or 0), float(edit.after or 0)
    metres = abs(after - before) * _METRES_A_DEGREE
    if edit.kind == "number" and edit.field == "latitude":
        return f"moved {_distance(metres)} {'north' if after > before else 'south'}"
    if edit.kind == "number" and edit.field == "longitude" and listing.get("latitude") is not None:
        metres *= math.cos(math.radians(listing["latitude"]))
        return f"moved {_distance(metres)} {'east' if after > before else 'west'}"
    if edit.kind == "aspect":
        return f"{edit.field.removeprefix('aspect.')}: {before:.3g} -> {after:.3g}"
    return f"{edit.field}: {before:.12g} -> {after:.12g}"


def describe_all(
    edits: Sequence["Edit"], listing: Mapping[str, Any], titles: Mapping[str, str]
) -> str:
    words = [f'"{edit.before}"' for edit in edits if edit.kind == "remove"]
    phrases = [f"remove {', '.join(words)}"] if words else []
    phrases += [describe(e, listing, titles) for e in edits if e.kind not in ("remove", "history")]
    if removed := [e.before for e in edits if e.kind == "history" and e.before]:
        phrases.append(f"remove {item_names(removed, titles)} from the history")
    if added := [e.after for e in edits if e.kind == "history" and e.after]:
        phrases.append(f"add {item_names(added, titles)} to the history")
    return "; ".join(phrases)


def cause_of(edit: "Edit", titles: Mapping[str, str]) -> str:
    """The word, value or history item that an edit is about, as a person would name it."""
    value = edit.before or edit.after or ""
    match edit.kind:
        case "history":
            return titles.get(value) or value
        case "category":
            return f"{edit.field}: {edit.before or 'not stated'}"
        case "label":
            return f"{edit.field}: {edit.before or f'not {edit.after}'}"
        case "hours":
            return _hours_as_cause(day_of(edit.field), edit.before, edit.after)
        case "number":
            return f"{edit.field}: {float(value):.12g}"
        case "aspect":
            return edit.field.removeprefix("aspect.")
    return value


def _distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:.1f} km"


def _describe_hours(day: str, before: str | None, after: str | None) -> str:
    if after is None:
        return f"closed on {day}"
    opens, closes = parse_hours(after)
    if before is not None and before.count(",") == after.count(","):
        opened, closed = parse_hours(before)
        if opens == opened:
            return f"closes {day} at {_clock(closes)} instead of {_clock(closed)}"
        if closes == closed:
            return f"opens {day} at {_clock(opens)} instead of {_clock(opened)}"
    return _hours_as_cause(day, after, None)


def _hours_as_cause(day: str, own: str | None, other: str | None) -> str:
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
