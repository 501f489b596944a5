"""How edits change a listing and a history."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from whyrec.core import WORD_KINDS, Edit, in_order
from whyrec.data import Items, Listing, Word, label_cell, labels_in

# A space, a line break, and an end of the text.
_GAPS = (" ", "\n", "")


def removal(word: Word) -> Edit:
    return Edit("remove", word.field, word.text, None, word.start, word.end)


def replacement(word: Word, new: str) -> Edit:
    return Edit("replace", word.field, word.text, new, word.start, word.end)


def changed_fields(items: Items, item: int, edits: Iterable[Edit]) -> dict[str, Any]:
    """The new value of each field that the edits touch. Text is cleaned like any other."""
    listing = items.listing(item)
    texts: dict[str, str] = {}
    others: dict[str, Any] = {}
    for edit in reversed(in_order(edits)):
        if edit.kind in WORD_KINDS:
            texts[edit.field] = _edited_text(
                texts.setdefault(edit.field, listing[edit.field]), edit
            )
        elif edit.kind == "label":
            labels = labels_in(others.get(edit.field, listing[edit.field]))
            kept = (label for label in labels if label != edit.before)
            others[edit.field] = label_cell([*kept, edit.after or ""])
        elif edit.kind != "history":
            is_number = edit.kind in ("number", "aspect")
            others[edit.field] = float(edit.after or 0) if is_number else edit.after
    return {field: items.clean(text) for field, text in texts.items()} | others


def _edited_text(text: str, edit: Edit) -> str:
    head, tail = text[: edit.start], text[edit.end :]
    if edit.kind == "insert" and head:
        head += " "
    elif edit.kind == "remove" and head[-1:] in _GAPS and tail[:1] in _GAPS:
        # Of the two gaps around what is removed, the wider one stays.
        is_head_wider = _GAPS.index(head[-1:]) > _GAPS.index(tail[:1])
        head, tail = (head, tail[1:]) if is_head_wider or not head else (head[:-1], tail)
    return head + (edit.after or "") + tail


def apply_edits(items: Items, item: int, edits: Iterable[Edit]) -> Listing:
    """The whole item after the edits."""
    return items.listing(item) | changed_fields(items, item, edits)


def edited_history(items: Items, history: np.ndarray, edits: Iterable[Edit]) -> np.ndarray | None:
    """The history after the edits, or None if they leave it alone. Added items are the newest."""
    if not (own := [edit for edit in edits if edit.kind == "history"]):
        return None
    known = items.positions
    removed = {known.get(e.before) or items.position(e.before) for e in own if e.before}
    added = [items.position(edit.after) for edit in own if edit.after]
    return np.array([item for item in history.tolist() if item not in removed] + added, int)
