"""A listing with its edits marked, for the terminal, a notebook and the explorer."""

from collections.abc import Mapping
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.text import Text

from whyrec.explainers import (
    PROOFS,
    WORD_KINDS,
    Edits,
    Explanation,
    describe,
    describe_all,
    in_order,
)

Piece = tuple[Literal["kept", "removed", "added"], str]

TEMPLATES = Environment(
    loader=PackageLoader("whyrec.reporting"), autoescape=True, undefined=StrictUndefined
)
_CONTEXT = 60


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


def other_changes(listing: Mapping[str, Any], edits: Edits) -> list[str]:
    return [describe(edit, listing) for edit in edits if edit.kind not in WORD_KINDS]


def result_html(sentence: str, listing: Mapping[str, Any], edits: Edits) -> str:
    return TEMPLATES.get_template("result.html").render(
        sentence=sentence, fields=marked(listing, edits), changes=other_changes(listing, edits)
    )


def result_text(result: Any) -> Text:
    """An `Explanation` or `Advice`. The brackets carry the meaning where there is no colour."""
    looks = {"kept": ("{}", ""), "removed": ("[-{}-]", "red strike"), "added": ("[+{}+]", "green")}
    text = Text(str(result))
    for field, pieces in marked(result._listing, result.edits).items():
        text.append(f"\n  {field}: ", "dim")
        for kind, piece in pieces:
            text.append(looks[kind][0].format(piece), looks[kind][1])
    for change in other_changes(result._listing, result.edits):
        text.append(f"\n  {change}")
    if isinstance(result, Explanation) and result.found:
        scores = f"score {result.score_before:.3f} -> {result.score_after:.3f}"
        text.append(f"\n  Rank {result.rank_before} -> {result.rank_after}, {scores}. ")
        text.append(PROOFS.get(result.proof or "", ""))
        for edits in result.alternatives:
            text.append(f"\n  Or: {describe_all(edits, result._listing)}")
    return text
