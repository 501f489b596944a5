"""Each endpoint's answer as plain JSON values. Each runs on a worker's thread."""

from collections import Counter
from typing import Any

from whyrec.api import Run
from whyrec.core import WhyrecError, marked, other_changes
from whyrec.questions import Why
from whyrec.server import _limits, _requests

Json = dict[str, Any]

_MOST_CAUSES = 12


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
    item_id, users = run.item(asked.item)["id"], dict.fromkeys(asked.user)
    tops = {user: run.recommend(user, asked.k, asked.among).item_id for user in users}
    pairs = [(user, item_id) for user, top in tops.items() if item_id in set(top)]
    counts: Counter[tuple[str, str]] = Counter()
    for kind, method, part in (("history", "history", "history"), ("trait", "traits", "listing")):
        if pairs and run.about[f"reads_{part}"]:
            table = run.explain_many(pairs, method, asked.among, k=asked.k)
            for named in table[table.verified].causes:
                counts.update((kind, cause) for cause in dict.fromkeys(named))
    rows = counts.most_common(_MOST_CAUSES)
    return {
        "users": len(pairs),
        "causes": [{"kind": kind, "cause": cause, "users": n} for (kind, cause), n in rows],
    }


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
