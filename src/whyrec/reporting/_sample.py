"""The part of a run that the explorer shows: the first users, up to a count and a size."""

import json
from collections.abc import Collection
from typing import Any

import pandas as pd

from whyrec.core import (
    WORD_KINDS,
    Explanation,
    asides,
    feature,
    marked,
    other_changes,
    outcome,
    proof_sentence,
)
from whyrec.evaluation import Reviews
from whyrec.explainers import from_table
from whyrec.features import Items
from whyrec.recommenders import Model
from whyrec.reporting._repeat import Repeat

# With Plotly's 4.7 MB, the page stays under 10 MB.
_MAX_BYTES = 4_000_000
_HISTORY, _PAIRS_A_USER = 30, 20


def explorer_sample(
    model: Model,
    tables: dict[str, pd.DataFrame],
    reviews: Reviews,
    causes: pd.DataFrame,
    max_users: int,
    repeat: Repeat,
) -> dict[str, Any]:
    items = model.items
    everyone = list(dict.fromkeys(user for table in tables.values() for user in table.user_id))
    by_user: dict[str, list[Explanation]] = {user_id: [] for user_id in everyone[:max_users]}
    for table in tables.values():
        for explanation in from_table(table[table.user_id.isin(list(by_user))], items):
            by_user[str(explanation.user_id)].append(explanation)
    by_item = causes[
        causes.item_id.notna() & ~causes.method.isin(["random", "counter", "random_history"])
    ]
    causes_at = by_item.groupby("item_id").indices
    shown: dict[str, Any] = {}
    users, size = [], 0
    for user_id, explanations in by_user.items():
        user = _user(model, user_id, explanations, reviews, repeat)
        named = {*user["history"], *(pair["item"] for pair in user["pairs"])} - shown.keys()
        new = {i: _item(items, i, by_item.iloc[causes_at.get(i, [])]) for i in sorted(named)}
        size += len(as_script_json([user, new]))
        if size > _MAX_BYTES:
            break
        users.append(user)
        shown |= new
    return {
        "users": users,
        "items": shown,
        "explained_users": len(everyone),
        "stand_in": model.declares.stand_in,
    }


def as_script_json(value: Any) -> str:
    """JSON that no text inside can break out of a script element with."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _item(items: Items, item_id: str, causes: pd.DataFrame) -> dict[str, Any]:
    own = causes[causes.method.isin(causes.method.head(1))].head(10)
    return {
        "label": items.label(items.position(item_id)),
        "causes": [[row.feature, int(row.pairs)] for row in own.itertuples()],
        "causes_by": next(iter(own.method), None),
    }


def _user(
    model: Model, user_id: str, explanations: list[Explanation], reviews: Reviews, repeat: Repeat
) -> dict[str, Any]:
    ids = model.items.ids
    history = model.histories.past(user_id, with_validation=True)[::-1]
    later = {ids[item] for item in model.histories.held_out(user_id)}
    # The aspect baseline has its own recommender, and so its own list.
    grouped: dict[tuple[bool, int, str], list[Explanation]] = {}
    for one in explanations:
        grouped.setdefault((one.method == "counter", one.rank_before, one.item_id), []).append(one)
    pairs = [
        {
            "item": item_id,
            "rank": rank,
            "among": results[0].candidate_count,
            "command": None if is_baseline else repeat.why(user_id, item_id),
            "baseline": is_baseline,
            "recommended": results[0].recommended,
            "chosen_later": item_id in later,
            "results": [_result(e, reviews.words.get((user_id, item_id), ())) for e in results],
        }
        for (is_baseline, rank, item_id), results in sorted(grouped.items())[:_PAIRS_A_USER]
    ]
    return {
        "id": user_id,
        "history": [ids[item] for item in history[:_HISTORY]],
        "history_length": len(history),
        "pairs": pairs,
    }


def _result(explanation: Explanation, reviewed: Collection[str]) -> dict[str, Any]:
    listing, edits = explanation._listing, explanation.edits
    is_history = all(edit.kind == "history" for edit in edits)
    says_why = explanation.found and (is_history or explanation.method == "traits")
    kept = ("method", "found", "verified", "reason", "size", "rank_after")
    return {name: getattr(explanation, name) for name in kept} | {
        "fields": list(marked(listing, edits).items()),
        "reason_in_words": outcome(explanation) if says_why else None,
        "changes": [] if says_why else other_changes(listing, edits, explanation._titles),
        "asides": asides(explanation),
        "proof": None if is_history else proof_sentence(explanation),
        "reviewed": [e.before for e in edits if e.kind in WORD_KINDS and feature(e) in reviewed],
    }
