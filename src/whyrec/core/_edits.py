"""An edit is data: one change to a request."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from whyrec.core._hours import day_of, describe_hours

WORD_KINDS = ("remove", "replace", "insert")
LISTING_KINDS = (*WORD_KINDS, "category", "hours", "number", "aspect", "label")

_METRES_A_DEGREE = 111_195


@dataclass(frozen=True)
class Edit:
    """One change to a request. It prints as a phrase.

    Args:
        kind: "remove", "replace" or "insert" a word or term; switch a "category" or a day's
            "hours"; drop or add a "label"; shift a "number" or an "aspect"; edit the "history";
            give the "profile" or the "context" another value; bypass a "stage"; or take a "user"
            out of the fit.
        field: The item's field, "history", the column, or the stage's name.
        before: The old value as a string, or the id of a history item that is removed.
        after: The new value, or the id of an item that is added. None is absent or not stated.
        start: Where a word starts in the field's text, before any edit.
        end: Where it ends.

    Examples:
        >>> print(whyrec.Edit("remove", "title", "Enamel", None, 0, 6))
        remove "Enamel"
        >>> print(whyrec.Edit("history", "history", "17", None))
        remove item 17 from the history
    """

    kind: str
    field: str
    before: str | None
    after: str | None
    start: int | None = None
    end: int | None = None

    def __str__(self) -> str:
        return describe(self, {})


Edits = tuple[Edit, ...]


@dataclass(frozen=True)
class Cause:
    """One thing that an answer may name, with the edits that take it away."""

    cause: str
    edits: Edits


@dataclass(frozen=True)
class Trait(Cause):
    """One thing that a person would say of an item. Get them from `Case.traits`.

    Args:
        cause: The trait as the listing writes it, or a field with its value.
        edits: The edits that make it absent: one for each place where it stands.

    Examples:
        >>> [trait.cause for trait in case.traits]
        ['Enamel', 'bread', 'bin', 'brand: Harbor', 'price: 18']
    """


def edits_of(causes: Iterable[Cause]) -> Edits:
    return tuple(edit for cause in causes for edit in cause.edits)


def listing_edits(edits: Iterable[Edit]) -> Edits:
    return tuple(edit for edit in edits if edit.kind in LISTING_KINDS)


def number_edit(kind: str, field: str, before: float, after: float) -> Edit:
    return Edit(kind, field, repr(float(before)), repr(float(after)))


def history_removal(item_id: str) -> Edit:
    return Edit("history", "history", item_id, None)


def history_addition(item_id: str) -> Edit:
    return Edit("history", "history", None, item_id)


def history_ids(edits: Iterable[Edit]) -> list[str]:
    return [edit.before or edit.after or "" for edit in edits if edit.kind == "history"]


def slot(edit: Edit) -> tuple[Any, ...]:
    """The word or field of a listing that an edit changes. No two edits may share one."""
    if edit.kind == "label":
        return edit.field, edit.before or edit.after
    return edit.field, edit.after if edit.kind == "insert" else edit.start


def spelling(word: str) -> str:
    """The form in which two words are compared."""
    return word.lower().replace("’", "'")


def feature(edit: Edit) -> str:
    """What metrics match an edit by. A replacement stands for the word it replaced."""
    if edit.kind in WORD_KINDS:
        return spelling(edit.before or edit.after or "")
    if edit.kind not in LISTING_KINDS:
        return edit.before or edit.after or ""
    return edit.field.removeprefix("aspect.") if edit.kind == "aspect" else edit.field


def in_order(edits: Iterable[Edit]) -> Edits:
    """By field and place. Edits outside the listing keep their order, since it may matter."""

    def place(edit: Edit) -> tuple[str, int, str]:
        return edit.field, edit.start or 0, edit.after or "" if edit.kind in LISTING_KINDS else ""

    return tuple(sorted(edits, key=place))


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
            return f"{edit.field}: {edit.before or 'not stated'} -> {edit.after or 'not stated'}"
        case "hours":
            return describe_hours(day_of(edit.field), edit.before, edit.after)
        case "label":
            return f"{edit.field}: {'drop' if edit.before else 'add'} {edit.before or edit.after}"
        case "history":
            verb, side = ("remove", "from") if edit.before else ("add", "to")
            return f"{verb} item {edit.before or edit.after} {side} the history"
        case "user":
            return f"fit without user {edit.before}"
        case kind if kind not in LISTING_KINDS:
            return f"{edit.field}: {edit.before} -> {edit.after}"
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


def _distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:.1f} km"


@dataclass(frozen=True)
class ColumnCause(Cause):
    """A cause that is taken away by giving it another value. `edits` give it the commonest.

    `others` has the edit to each other value, with that value's share, the commonest first.
    """

    others: tuple[tuple[Edit, float], ...] = ()
