"""A listing with its edits marked, as pieces and as a notebook shows it."""

from collections.abc import Mapping
from html import escape
from typing import Any, Literal

from whyrec.core._edits import WORD_KINDS, Edits, in_order
from whyrec.wording import describe

Piece = tuple[Literal["kept", "removed", "added"], str]

_CONTEXT = 60
_TAGS = {
    "kept": "{}",
    "removed": '<del style="background: #fde0dd; color: #8f1d14">{}</del>',
    "added": '<ins style="background: #d9f2e1; color: #14532d">{}</ins>',
}


def marked(listing: Mapping[str, Any], edits: Edits) -> dict[str, list[Piece]]:
    """Each edited text field in pieces, with long stretches between edits cut short."""
    fields: dict[str, list[Piece]] = {}
    ends: dict[str, int] = {}
    for edit in in_order(e for e in edits if e.kind in WORD_KINDS):
        pieces = fields.setdefault(edit.field, [])
        kept = listing[edit.field][ends.get(edit.field, 0) : edit.start]
        pieces.append(
            ("kept", _shortened(kept, bool(pieces), True) + " " * (edit.kind == "insert"))
        )
        pieces += [("removed", edit.before)] if edit.before else []
        pieces += [("added", edit.after)] if edit.after else []
        ends[edit.field] = edit.end or 0
    for field, pieces in fields.items():
        pieces.append(("kept", _shortened(listing[field][ends[field] :], True, False)))
    return fields


def _shortened(text: str, keep_start: bool, keep_end: bool) -> str:
    text = text.replace(".\n", ". ").replace("\n", " · ")
    if len(text) <= _CONTEXT * (1 + keep_start + keep_end):
        return text
    start = text[:_CONTEXT].rpartition(" ")[0] + " " if keep_start else ""
    return f"{start}…{' ' + text[-_CONTEXT:].partition(' ')[2] if keep_end else ''}"


def other_changes(listing: Mapping[str, Any], edits: Edits, titles: Mapping[str, str]) -> list[str]:
    return [describe(edit, listing, titles) for edit in edits if edit.kind not in WORD_KINDS]


def as_html(sentences: str, listing: Mapping[str, Any], edits: Edits) -> str:
    lines = list(map(escape, sentences.splitlines()))
    for field, pieces in marked(listing, edits).items():
        text = "".join(_TAGS[kind].format(escape(piece)) for kind, piece in pieces)
        lines.append(f'<small style="opacity: 0.7">{escape(field)}</small><br>{text}')
    # The sentence names the history's items already.
    changes = other_changes(listing, tuple(e for e in edits if e.kind != "history"), {})
    lines += [f"<ins>{escape(change)}</ins>" for change in changes]
    return f'<div style="line-height: 1.6">{"".join(f"<p>{line}</p>" for line in lines)}</div>'
