"""Results in the pieces that both pages lay out."""

import math
from collections.abc import Collection
from typing import Any

import pandas as pd

from whyrec.core import WORD_KINDS, Explanation, feature, marked, other_changes
from whyrec.questions import Why
from whyrec.wording import asides, outcome, proof_sentence


def result_view(explanation: Explanation, reviewed: Collection[str] = ()) -> dict[str, Any]:
    """`reviewed` are the words of the user's own review."""
    listing, edits = explanation._listing, explanation.edits
    is_history = all(edit.kind == "history" for edit in edits)
    says_why = explanation.found and (is_history or explanation.method == "traits")
    kept = ("method", "found", "verified", "reason", "size", "rank_after")
    history = [edit for edit in edits if edit.kind == "history"]
    # The what-if that applies it.
    changes = {
        "remove": [edit.before for edit in history if edit.before],
        "add": [edit.after for edit in history if edit.after],
        "without": list(explanation.causes) if explanation.method == "traits" else [],
    }
    return {name: getattr(explanation, name) for name in kept} | {
        "fields": list(marked(listing, edits).items()),
        "reason_in_words": outcome(explanation) if says_why else None,
        "changes": [] if says_why else other_changes(listing, edits, explanation._titles),
        "asides": asides(explanation),
        "proof": None if is_history else proof_sentence(explanation),
        "reviewed": [e.before for e in edits if e.kind in WORD_KINDS and feature(e) in reviewed],
        "what_if": {name: values for name, values in changes.items() if values},
    }


def influence_view(kind: str, cause: str, rank: Any, effect: float) -> dict[str, Any]:
    """`effect` is the score that the cause adds. A filter's is infinite, and JSON has no such."""
    shown = float(f"{effect:.4g}") if math.isfinite(effect) else None
    place = None if pd.isna(rank) else int(rank)
    return {"kind": kind, "cause": cause, "rank": place, "effect": shown}


def why_view(why: Why) -> dict[str, Any]:
    results = (result for result in (why.history, why.traits) if result and result.verified)
    return {
        "rank": why.rank,
        "among": why.candidate_count,
        "recommended": why.recommended,
        "results": list(map(result_view, results)),
        "notes": why.notes,
        "leading_notes": why._leading_notes,
        "as_of": why.as_of,
        "influences": [
            influence_view(row.kind, row.cause, row.rank_without, why.score - row.score_without)
            for row in why.influences.itertuples()
        ],
    }
