"""Text for a terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.text import Text

from whyrec.core import Edits, Explanation, marked, other_changes
from whyrec.questions import Advice, Why
from whyrec.runtime import tolerate_any_text
from whyrec.wording import proof_sentence


def console() -> Console:
    """Users' text is never read as markup, and a path is never broken across lines."""
    tolerate_any_text()
    plain = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not plain.is_terminal:
        plain.width = 120
    return plain


def _marked_fields(listing: Mapping[str, Any], edits: Edits) -> Text:
    """The brackets carry the meaning where there is no colour."""
    looks = {"kept": ("{}", ""), "removed": ("[-{}-]", "red strike"), "added": ("[+{}+]", "green")}
    text = Text()
    for field, pieces in marked(listing, edits).items():
        text.append(f"\n  {field}: ", "dim")
        for kind, piece in pieces:
            text.append(looks[kind][0].format(piece), looks[kind][1])
    return text


def why_text(why: Why) -> Text:
    edits = why.traits.edits if why.traits and why.traits.verified else ()
    return Text(str(why)) + _marked_fields(why._plain._listing, edits)


def result_text(result: Explanation | Advice) -> Text:
    text, edits = Text(str(result)), tuple(e for e in result.edits if e.kind != "history")
    text += _marked_fields(result._listing, edits)
    for change in other_changes(result._listing, edits, {}):
        text.append(f"\n  {change}")
    if isinstance(result, Explanation) and result.found:
        scores = f"score {result.score_before:.3f} -> {result.score_after:.3f}"
        ranks = " -> ".join(str(r or "not listed") for r in (result.rank_before, result.rank_after))
        ranks += f" of {result.candidate_count:,}" if result.rank_after else ""
        text.append(f"\n  Rank {ranks}, {scores}. ")
        # A sentence about the history has said that already.
        text.append((proof_sentence(result) if edits else None) or "")
    return text
