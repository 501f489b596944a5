"""Each endpoint's answer as plain JSON values. Each runs on a worker's thread."""

from collections import Counter
from typing import Any

import numpy as np

from whyrec.api import Run
from whyrec.core import WhyrecError, marked, other_changes
from whyrec.questions import Changes, Why, editable_fields, known_values, rank_again
from whyrec.ranking import Model
from whyrec.server import _limits, _requests

Json = dict[str, Any]

_MOST_CHOICES, _MOST_CAUSES = 200, 12


def _history_of(asked: _requests.Pair | _requests.WhatIf) -> list[str] | None:
    if asked.user is None and not asked.history:
        raise WhyrecError("Give user or, for a visitor, history.")
    return asked.history or None


def _named(model: Model, item: int) -> Json:
    return {"id": model.items.ids[item], "title": model.items.label(item)}


def why(run: Run, asked: _requests.Pair) -> Why:
    return run.why(asked.user, asked.item, asked.among, k=asked.k, history=_history_of(asked))


def item(run: Run, asked: _requests.OneItem) -> Json:
    model, items = run._model, run._model.items
    position = items.position(asked.item)
    listing, fields = items.listing(position), []
    for name in editable_fields(model, position):
        kind = "text" if name in items.text_fields else items.tabular.fields[name].kind
        choices = known_values(model, name) if kind == "category" else []
        choices = choices if len(choices) <= _MOST_CHOICES else []
        fields.append({"name": name, "kind": kind, "value": listing[name], "choices": choices})
    traits = [
        {"cause": trait.cause, "fields": sorted({edit.field for edit in trait.edits})}
        for trait in (run._workspace.context().traits(position).open if fields else ())
    ]
    return _named(model, position) | {"fields": fields, "traits": traits}


def what_if(run: Run, asked: _requests.WhatIf) -> tuple[Json, list[str]]:
    """The answer, and the edited history with its repeats."""
    model, workspace = run._model.for_lists(asked.among), run._workspace
    user = model.user(asked.user, _history_of(asked))
    followed = None if asked.item is None else model.items.position(asked.item)
    before = workspace.rule(asked.among, asked.k).rank(model, user, followed)
    changes = Changes(asked.remove, asked.add, asked.without, asked.fields)
    after, changed = rank_again(workspace.context(model=model), before, followed, changes)

    def place(item: int) -> Json:
        now = after.pair(item) if item in after.listed else None
        is_scored = now is not None and now.score > -np.inf
        return _named(model, item) | {
            "rank": after.served_rank(item),
            "rank_before": before.served_rank(item),
            "score": float(model.to_probability(now.score)) if now and is_scored else None,
            "tied_with": now.tied_with if now else 0,
            "held_out": item in user.held_out,
        }

    old, new = before.served(), after.served()
    gone = [place(one) for one in old if one not in new]
    own, kept = user.history.tolist(), after.user.history.tolist()
    states = dict.fromkeys(own, "removed") | dict.fromkeys(kept, "added")
    states |= dict.fromkeys(set(own) & set(kept), "kept")
    answer = {
        "top_k": before.rule.top_k,
        "candidate_count": after.count,
        "top": list(map(place, new)),
        "dropped": sorted(gone, key=lambda one: one["rank"] or np.inf),
        "item": None if followed is None else place(followed),
        "history": [_named(model, one) | {"state": state} for one, state in states.items()],
        "fields": changed,
        "as_of": run.as_of,
    }
    return answer, [model.items.ids[item] for item in kept]


def usual_audience(model: Model) -> int:
    """How many users an exposure ranks unless it is told: fewer than Python's, as someone waits."""
    scores = 2_000_000 if model.declares.costly_items else 20_000_000
    return min(max(200, scores // len(model.items.ids)), _limits.EXPOSURE_USERS)


def exposure(run: Run, asked: _requests.Exposure) -> Json:
    return run.exposure(asked.item, asked.among, k=asked.k, max_users=asked.max_users).to_dict()


def causes(run: Run, asked: _requests.Causes) -> Json:
    model, rule = run._model.for_lists(asked.among), run._workspace.rule(asked.among, asked.k)
    position = model.items.position(asked.item)
    users = (model.user(user_id) for user_id in dict.fromkeys(asked.user))
    ranked = (rule.rank(model, user, position).pair(position) for user in users)
    pairs = [(p.user.id, asked.item) for p in ranked if p.goal.kind == "leave" and not p.is_owned]
    counts: Counter[tuple[str, str]] = Counter()
    for kind, method in (("history", "history"), ("trait", "traits")):
        if pairs and not run._workspace.why_skipped(run._workspace.explainer(method, {})):
            table = run.explain_many(pairs, method, asked.among, k=asked.k)
            for named in table[table.verified].causes:
                counts.update((kind, cause) for cause in dict.fromkeys(named))
    rows = counts.most_common(_MOST_CAUSES)
    return {
        "users": len(pairs),
        "causes": [{"kind": kind, "cause": cause, "users": n} for (kind, cause), n in rows],
    }


def advice(run: Run, asked: _requests.Advice) -> Json:
    if not run._model.declares.reads_listing:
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
        "changes": other_changes(result._listing, result.edits, {}),
        "fields": {edit.field: result.edited_item[edit.field] for edit in result.edits},
    }
