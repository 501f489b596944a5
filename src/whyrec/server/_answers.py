"""Each endpoint's answer as plain JSON values. Each runs on a worker's thread."""

import math
from typing import Any

from whyrec.api import Run
from whyrec.core import WhyrecError, marked, other_changes, shuffled
from whyrec.questions import Why
from whyrec.server import _limits, _requests

Json = dict[str, Any]

# Of each kind.
_MOST_CAUSES = 8


def _history_of(asked: _requests.Pair | _requests.WhatIf) -> list[str] | None:
    if asked.user is None and not asked.history:
        raise WhyrecError("Give user or, for a visitor, history.")
    return asked.history or None


def why(run: Run, asked: _requests.Pair) -> Why:
    more = asked.given("k", "over", "profile", "context")
    return run.why(asked.user, asked.item, asked.among, history=_history_of(asked), **more)


def what_if(run: Run, asked: _requests.WhatIf) -> Json:
    changes = asked.given(*_requests.CHANGES)
    top = run.what_if(asked.user, asked.k, asked.among, history=_history_of(asked), **changes)
    more, titles = top.attrs, run.titles

    def place(row: Json) -> Json:
        item_id = row.pop("item_id")
        return {"id": item_id, "title": titles[item_id]} | row

    own, kept = more["history_before"], more["history"]
    by_last_event = reversed(dict.fromkeys(reversed(own)))
    states = dict.fromkeys(by_last_event, "removed") | dict.fromkeys(kept, "added")
    states |= dict.fromkeys(set(own) & set(kept), "kept")
    return {name: more[name] for name in ("top_k", "candidate_count", "fields", "as_of")} | {
        "top": list(map(place, top.to_dict("records"))),
        "dropped": [place(dict(row)) for row in more["dropped"]],
        "item": more["item"] and place(dict(more["item"])),
        "history": [
            {"id": i, "title": titles[i], "state": state, "did": more["deeds"][i]}
            for i, state in states.items()
        ],
        "values": more["values"],
        "stages": more["stages"],
    }


def usual_audience(about: Json) -> int:
    """How many users an exposure ranks unless it is told: fewer than Python's, as someone waits."""
    scores = 2_000_000 if about["costly_items"] else 20_000_000
    return min(max(200, scores // about["item_count"]), _limits.EXPOSURE_USERS)


def exposure(run: Run, asked: _requests.Exposure) -> Json:
    return run.exposure(asked.item, asked.among, k=asked.k, max_users=asked.max_users).to_dict()


def causes(run: Run, asked: _requests.Causes) -> Json:
    users = asked.user or None
    result = run.exposure(
        asked.item, asked.among, k=asked.k, max_users=asked.max_users, users=users, traits=True
    )
    causes = result.causes.groupby("kind", sort=False).head(_MOST_CAUSES)
    return {"users": result.shown, "causes": causes.to_dict("records")}


def reach(run: Run, asked: _requests.Reach) -> Json:
    changes, everyone, moves = asked.given("item", "without", "fields"), run.users, []
    for user in shuffled(everyone, "audience", run.parameters.seed)[: asked.max_users]:
        more = run.what_if(user, asked.k, asked.among, **changes).attrs
        item = more["item"]
        # As in an exposure, those who have it already do not count.
        if item["rank_before"] or item["rank"] or item["item_id"] not in more["history"]:
            moves.append({"user": user, "rank_before": item["rank_before"], "rank": item["rank"]})
    top_k = asked.k or run.parameters.top_k
    before, after = (
        {move["user"] for move in moves if (move[name] or math.inf) <= top_k}
        for name in ("rank_before", "rank")
    )
    moves.sort(key=lambda move: (move["rank"] or math.inf, move["user"]))
    return {
        "top_k": top_k,
        "users": len(moves),
        "is_sample": asked.max_users < len(everyone),
        "before": len(before),
        "after": len(after),
        "gained": [move for move in moves if move["user"] in after - before],
        "lost": [move for move in moves if move["user"] in before - after],
    }


def audit(run: Run, asked: _requests.Audit) -> Json:
    # Only this thread's own work stops when its client leaves.
    return run.audit(asked.by, k=asked.k, max_users=asked.max_users, workers=0).summary()


def advice(run: Run, asked: _requests.Advice) -> Json:
    if not run.about["reads_listing"]:
        raise WhyrecError("This recommender reads no listing, so no edit to one can help an item.")
    result = run.improve(
        asked.item,
        asked.among,
        max_edits=asked.max_edits,
        words=asked.word,
        max_users=asked.max_users,
        k=asked.k,
    )
    return result.to_dict() | {
        "text": str(result),
        "marked": list(marked(result._listing, result.edits).items()),
        "changes": other_changes(result._listing, result.edits),
        "fields": {edit.field: result.edited_item[edit.field] for edit in result.edits},
    }
