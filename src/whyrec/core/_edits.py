"""An edit is data: one change to the history, or to one item's listing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from whyrec.wording import describe

Kind = Literal[
    "remove", "replace", "insert", "category", "hours", "number", "aspect", "history", "label"
]
WORD_KINDS = ("remove", "replace", "insert")


@dataclass(frozen=True)
class Edit:
    """One change to a request. It prints as a phrase.

    Args:
        kind: "remove", "replace" or "insert" a word or term; switch a "category" or a day's
            "hours"; drop or add a "label"; shift a "number" or an "aspect"; or edit the "history".
        field: The item's field, or "history".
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

    kind: Kind
    field: str
    before: str | None
    after: str | None
    start: int | None = None
    end: int | None = None

    def __str__(self) -> str:
        return describe(self, {}, {})


Edits = tuple[Edit, ...]


@dataclass(frozen=True)
class Trait:
    """One thing that a person would say of an item. Get them from `Case.traits`.

    Args:
        cause: The trait as the listing writes it, or a field with its value.
        edits: The edits that make it absent: one for each place where it stands.

    Examples:
        >>> [trait.cause for trait in case.traits]
        ['Enamel', 'bread', 'bin', 'brand: Harbor', 'price: 18']
    """

    cause: str
    edits: Edits


def edits_of(traits: Iterable[Trait]) -> Edits:
    return tuple(edit for trait in traits for edit in trait.edits)


def number_edit(kind: Kind, field: str, before: float, after: float) -> Edit:
    return Edit(kind, field, repr(float(before)), repr(float(after)))


def history_removal(item_id: str) -> Edit:
    return Edit("history", "history", item_id, None)


def history_addition(item_id: str) -> Edit:
    return Edit("history", "history", None, item_id)


def history_ids(edits: Iterable[Edit]) -> list[str]:
    return [edit.before or edit.after or "" for edit in edits if edit.kind == "history"]


def slot(edit: Edit) -> tuple[Any, ...]:
    """The word, field or history item that an edit changes. No two edits may share one."""
    if edit.kind == "history":
        return None, edit.before or edit.after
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
    if edit.kind == "history":
        return edit.before or edit.after or ""
    return edit.field.removeprefix("aspect.") if edit.kind == "aspect" else edit.field


def in_order(edits: Iterable[Edit]) -> Edits:
    """By field and place. History edits keep their order, since a history has one."""

    def place(edit: Edit) -> tuple[str, int, str]:
        return edit.field, edit.start or 0, "" if edit.kind == "history" else edit.after or ""

    return tuple(sorted(edits, key=place))
