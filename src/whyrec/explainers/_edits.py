"""An edit is data. This is how it reads, and how it changes a listing."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from whyrec.features import Items, Listing, Word, day_of, parse_hours, spelling

Kind = Literal["remove", "replace", "insert", "category", "hours", "number", "aspect"]
WORD_KINDS = ("remove", "replace", "insert")

_METRES_A_DEGREE = 111_195


@dataclass(frozen=True)
class Edit:
    """One change to an item. Values are strings; None is absent, closed or not stated.

    For words, `start` and `end` index the field's cleaned text before any edit.
    """

    kind: Kind
    field: str
    before: str | None
    after: str | None
    start: int | None = None
    end: int | None = None

    def __str__(self) -> str:
        return describe(self, {})


Edits = tuple[Edit, ...]


def removal(word: Word) -> Edit:
    return Edit("remove", word.field, word.text, None, word.start, word.end)


def replacement(word: Word, new: str) -> Edit:
    return Edit("replace", word.field, word.text, new, word.start, word.end)


def number_edit(kind: Kind, field: str, before: float, after: float) -> Edit:
    return Edit(kind, field, repr(float(before)), repr(float(after)))


def slot(edit: Edit) -> tuple[Any, ...]:
    """What an edit occupies: no explanation has two edits in one slot."""
    return edit.field, edit.after if edit.kind == "insert" else edit.start


def feature(edit: Edit) -> str:
    """What an edit is about. A replacement stands for the word it replaced."""
    if edit.kind in WORD_KINDS:
        return spelling(edit.before or edit.after or "")
    return edit.field.removeprefix("aspect.") if edit.kind == "aspect" else edit.field


def in_order(edits: Iterable[Edit]) -> Edits:
    return tuple(sorted(edits, key=lambda e: (e.field, e.start or 0, e.after or "")))


def apply_edits(items: Items, item: int, edits: Iterable[Edit]) -> Listing:
    """The whole item after the edits, cleaned like any other."""
    listing = items.listing(item)
    texts = set()
    for edit in reversed(in_order(edits)):
        if edit.kind in WORD_KINDS:
            text = listing[edit.field]
            head, tail = text[: edit.start], text[edit.end :]
            if edit.kind == "insert" and head:
                head += " "
            elif edit.kind == "remove" and head[-1:] in ("", " ") and tail[:1] in ("", " "):
                head, tail = (head[:-1], tail) if head else (head, tail[1:])
            listing[edit.field] = head + (edit.after or "") + tail
            texts.add(edit.field)
        elif edit.kind in ("number", "aspect"):
            listing[edit.field] = float(edit.after or 0)
        else:
            listing[edit.field] = edit.after
    return listing | {field: items.clean(listing[field]) for field in texts}


def describe(edit: Edit, listing: Mapping[str, Any]) -> str:
    """The edit in the user's units. `listing` gives the latitude that sizes a move east."""
    match edit.kind:
        case "remove":
            return f'remove "{edit.before}"'
        case "replace":
            return f'"{edit.before}" -> "{edit.after}"'
        case "insert":
            return f'add "{edit.after}"'
        case "category":
            return f"{edit.field}: {edit.before or 'not stated'} -> {edit.after}"
        case "hours":
            return _describe_hours(day_of(edit.field), edit.before, edit.after)
    before, after = float(edit.before or 0), float(edit.after or 0)
    metres = abs(after - before) * _METRES_A_DEGREE
    if edit.kind == "number" and edit.field == "latitude":
        return f"moved {_distance(metres)} {'north' if after > before else 'south'}"
    if edit.kind == "number" and edit.field == "longitude" and listing.get("latitude") is not None:
        metres *= math.cos(math.radians(listing["latitude"]))
        return f"moved {_distance(metres)} {'east' if after > before else 'west'}"
    digits = 3 if edit.kind == "aspect" else 8
    return f"{feature(edit)}: {before:.{digits}g} -> {after:.{digits}g}"


def describe_all(edits: Edits, listing: Mapping[str, Any]) -> str:
    removed = [f'"{edit.before}"' for edit in edits if edit.kind == "remove"]
    others = [describe(edit, listing) for edit in edits if edit.kind != "remove"]
    return "; ".join([f"remove {', '.join(removed)}", *others] if removed else others)


def _distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:.1f} km"


def _describe_hours(day: str, before: str | None, after: str | None) -> str:
    if after is None:
        return f"closed on {day}"
    opens, closes = parse_hours(after)
    if before is not None:
        opened, closed = parse_hours(before)
        if opens == opened:
            return f"closes {day} at {_clock(closes)} instead of {_clock(closed)}"
        if closes == closed:
            return f"opens {day} at {opens} instead of {opened}"
    return f"open {day} from {opens} to {_clock(closes)}"


def _clock(hour: int) -> int:
    return hour if hour <= 24 else hour - 24
