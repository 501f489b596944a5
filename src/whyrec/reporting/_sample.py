"""The part of a run that the explorer shows: the first users, up to a count and a size."""

import json
import math
from dataclasses import replace
from typing import Any

import pandas as pd

from whyrec.core import Edits, Explanation, history_ids
from whyrec.data import Items
from whyrec.evaluation import Reviews, from_table
from whyrec.ranking import Model
from whyrec.reporting._causes import leading_causes
from whyrec.reporting._repeat import Repeat
from whyrec.reporting._verdict import CONTROLS
from whyrec.reporting._views import influence_view, result_view
from whyrec.wording import listed

# With Plotly's 4.7 MB, the page stays under 10 MB.
_MAX_BYTES = 4_000_000
_HISTORY, _PAIRS_A_USER, _INFLUENCES = 30, 20, 6


def explorer_sample(
    model: Model,
    tables: dict[str, pd.DataFrame],
    reviews: Reviews,
    causes: pd.DataFrame,
    max_users: int,
    repeat: Repeat,
    shows_ids: bool,
    as_of: str | None,
) -> dict[str, Any]:
    """Unless it `shows_ids`, the users are numbered, and no command names them."""
    items = model.items
    everyone = list(dict.fromkeys(user for table in tables.values() for user in table.user_id))
    by_user: dict[str, list[Explanation]] = {user_id: [] for user_id in everyone[:max_users]}
    for table in tables.values():
        for explanation in from_table(table[table.user_id.isin(list(by_user))], items):
            by_user[str(explanation.user_id)].append(
                explanation if shows_ids else _discreet(explanation)
            )
    by_item = causes[causes.item_id.notna() & ~causes.method.isin(CONTROLS)]
    causes_at = by_item.groupby("item_id").indices
    shown: dict[str, Any] = {}
    users: list[dict[str, Any]] = []
    size = 0
    for user_id, explanations in by_user.items():
        user = _user(model, user_id, explanations, reviews, repeat if shows_ids else None)
        user["id"] = user_id if shows_ids else f"Customer {len(users) + 1}"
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
        "user_count": len(model.histories.all_user_ids),
        "item_count": len(items.ids),
        "reads_text": model.vectors is not None and bool(items.text_fields),
        "stand_in": model.declares.stand_in,
        "shows_ids": shows_ids,
        "as_of": as_of,
    }


def _discreet(result: Explanation) -> Explanation:
    """Beside an alias, a value of their profile stands only where it is the verified cause."""

    def is_personal(*sets: Edits) -> bool:
        return any(edit.kind == "profile" for edits in sets for edit in edits)

    if is_personal(*result.alternatives, result.nearest):
        result = replace(result, asides=())
    if not result.verified and (is_personal(result.edits) or "profile" in (result.reason or "")):
        reason = "no change to their profile was verified"
        return replace(result, edits=(), found=False, reason=reason, asides=(), _is_reason=False)
    return result


def as_script_json(value: Any) -> str:
    """JSON that no text inside can break out of a script element with."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _item(items: Items, item_id: str, causes: pd.DataFrame) -> dict[str, Any]:
    """Its causes come in groups: the history's, the others, and those of the paper's baseline."""
    label = items.label(items.position(item_id))
    if causes.empty:
        return {"label": label, "causes": []}
    group = causes.kind.where(causes.kind == "history", "trait").mask(
        causes.method == "counter", "baseline"
    )
    leading = {name: leading_causes(rows, 10) for name, rows in causes.groupby(group, sort=False)}
    return {
        "label": label,
        "causes": [
            {
                "kind": name,
                "by": listed(list(own.method.unique())),
                "counts": [[row.feature, int(row.pairs)] for row in own.itertuples()],
            }
            for name, own in leading.items()
        ],
    }


def _user(
    model: Model,
    user_id: str,
    explanations: list[Explanation],
    reviews: Reviews,
    repeat: Repeat | None,
) -> dict[str, Any]:
    ids = model.items.ids
    history = pd.unique(model.histories.past(user_id, with_validation=True)[::-1])
    later = {ids[item] for item in model.histories.held_out(user_id)}
    # The aspect baseline has its own recommender, and so its own list.
    grouped: dict[tuple[bool, float, str], list[Explanation]] = {}
    for one in explanations:
        key = one.method == "counter", one.rank_before or math.inf, one.item_id
        grouped.setdefault(key, []).append(one)
    pairs = [
        {
            "item": item_id,
            "rank": results[0].rank_before,
            "among": results[0].candidate_count,
            "command": repeat.why(user_id, item_id) if repeat and not is_baseline else None,
            "baseline": is_baseline,
            "recommended": results[0].recommended,
            "chosen_later": item_id in later,
            "results": [result_view(e, reviews.words.get((user_id, item_id), ())) for e in results],
            "influences": _influences(model.items, results),
        }
        for (is_baseline, _, item_id), results in sorted(grouped.items())[:_PAIRS_A_USER]
    ]
    # An old item is shown too if it is a reason.
    causes = {i for one in explanations if one.method == "history" for i in history_ids(one.edits)}
    return {
        "history": [ids[i] for n, i in enumerate(history) if n < _HISTORY or ids[i] in causes],
        "history_length": len(history),
        "pairs": pairs,
        "pairs_left_out": len(grouped) - len(pairs),
    }


def _influences(items: Items, results: list[Explanation]) -> list[dict[str, Any]]:
    return [
        influence_view(
            "history",
            items.cause(items.position(one.item_id)),
            one.rank_without,
            result.score_before - one.score_without,
        )
        for result in results
        if result.method == "history"
        for one in result.influences[:_INFLUENCES]
    ]
