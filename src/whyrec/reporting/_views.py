"""Results in the pieces that both pages lay out."""

import math
from collections.abc import Collection
from typing import Any

import pandas as pd

from whyrec.causes import what_if_of
from whyrec.core import WORD_KINDS, Explanation, feature, listing_edits, marked, other_changes
from whyrec.questions import Why
from whyrec.wording import proof_sentence


def result_view(explanation: Explanation, reviewed: Collection[str] = ()) -> dict[str, Any]:
    """`reviewed` are the words of the user's own review."""
    listing, edits = explanation._listing, explanation.edits
    reason = explanation.sentence if explanation._is_reason else None
    kept = ("method", "found", "verified", "reason", "size", "rank_after")
    mixed = [str(edit) for edit in edits if edit not in listing_edits(edits)]
    return {name: getattr(explanation, name) for name in kept} | {
        "fields": list(marked(listing, edits).items()),
        "reason_in_words": reason,
        "changes": [] if reason else [*other_changes(listing, edits), *mixed],
        "asides": list(explanation.asides),
        "proof": proof_sentence(explanation) if listing_edits(edits) else None,
        "reviewed": [e.before for e in edits if e.kind in WORD_KINDS and feature(e) in reviewed],
        "what_if": what_if_of(explanation),
    }


def influence_view(kind: str, cause: str, rank: Any, effect: float) -> dict[str, Any]:
    """`effect` is the score that the cause adds. A filter's is infinite, and JSON has no such."""
    shown = float(f"{effect:.4g}") if math.isfinite(effect) else None
    place = None if pd.isna(rank) else int(rank)
    return {"kind": kind, "cause": cause, "rank": place, "effect": shown}


def why_view(why: Why) -> dict[str, Any]:
    """The main reason is the first of the `results`, with sentences `before` and `after` it.

    The other results and the `further` sentences are a click away.
    """
    standing, *lines = why._lines
    before, after = lines, []
    if results := why._verified:
        before = why.notes[: why._leading_notes]
        # What would have kept an item that a stage drops is part of that reason.
        is_dropped = why.main == "stages" and not why.recommended
        after = [note for note in why.notes if is_dropped and note in lines and note not in before]
    kinds = {id(result): kind for kind, result in reversed(list(why.reasons.items()))}
    return {
        "rank": why.rank,
        "among": why.candidate_count,
        "recommended": why.recommended,
        "standing": standing,
        "results": [
            result_view(result) | {"kind": kinds[id(result)], "causes": list(result.causes)}
            for result in results
        ],
        "before": before,
        "after": after,
        "further": [note for note in why.notes if note not in (*before, *after)],
        "as_of": why.as_of,
        "influences": [
            influence_view(row.kind, row.cause, row.rank_without, why.score - row.score_without)
            for row in why.influences.itertuples()
        ],
    }
