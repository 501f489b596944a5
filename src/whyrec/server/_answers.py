"""Each endpoint's answer as plain JSON values. Each runs on a worker's thread."""

from typing import Any

from whyrec.api import Run
from whyrec.core import WhyrecError, marked, other_changes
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
    states = dict.fromkeys(own, "removed") | dict.fromkeys(kept, "added")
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
