"""A what-if: one request ranked again after changes that a person chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from whyrec.causes import Setup, changed_fields, value_text
from whyrec.core import WhyrecError, edits_of, suggest
from whyrec.questions._fields import checked_field
from whyrec.ranking import Bypass, Model, Ranking, Request, StagedModel, User

_COLUMNS = {
    "item_id": "str",
    "rank": int,
    "score": float,
    "rank_before": "Int64",
    "tied_with": int,
    "held_out": bool,
}


@dataclass(frozen=True)
class Changes:
    """`without` names traits by their causes. A value in `fields` replaces the whole field."""

    remove: Sequence[str] = ()
    add: Sequence[str] = ()
    without: Sequence[str] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    skip: Sequence[str] = ()
    profile: Mapping[Any, Any] | None = None
    context: Mapping[Any, Any] | None = None


def what_if(setup: Setup, before: Ranking, item: int | None, changes: Changes) -> pd.DataFrame:
    """The top K after the changes. `item` is followed, and has its listing edited."""
    model = setup.model
    after, changed, stages = _rank_again(setup, before, item, changes)

    def place(item: int) -> dict[str, Any]:
        now = after.pair(item) if item in after.listed else None
        score = float(model.to_probability(now.score)) if now and now.score > -np.inf else None
        return {
            "item_id": model.items.ids[item],
            "rank": after.served_rank(item),
            "score": score,
            "rank_before": before.served_rank(item),
            "tied_with": now.tied_with if now else 0,
            "held_out": item in before.user.held_out,
        }

    old, new = before.served(), after.served()
    top = pd.DataFrame(map(place, new), columns=list(_COLUMNS)).astype(_COLUMNS)
    dropped = [place(one) for one in old if one not in new]
    top.attrs = {
        "top_k": before.rule.top_k,
        "candidate_count": after.count,
        "dropped": sorted(dropped, key=lambda one: one["rank"] or np.inf),
        "item": None if item is None else place(item),
        "history_before": [model.items.ids[one] for one in before.user.history.tolist()],
        "history": [model.items.ids[one] for one in after.user.history.tolist()],
        "fields": changed,
        "deeds": _deeds(model, before.user, after.user),
        "values": _values(model, before.user, after.user),
        "stages": stages,
    }
    return top


def _rank_again(
    setup: Setup, ranking: Ranking, item: int | None, changes: Changes
) -> tuple[Ranking, dict[str, Any], list[dict[str, Any]]]:
    """The list that is served after the changes, each changed field's value, and the stages."""
    model, changed = setup.model, _changed_listing(setup, item, changes)
    user = _changed_user(model, ranking.user, changes)
    if changes.profile is not None or changes.context is not None:
        profile = model.profiles.changed("profile", user.profile, changes.profile)
        user = user.with_values(
            profile, model.profiles.changed("context", user.context, changes.context)
        )
    names = model.stages.names if model.stages else ()
    if unknown := [name for name in changes.skip if name not in names]:
        fix = suggest(unknown[0], names) if names else "Only whyrec.Stages has any."
        raise WhyrecError(f"skip: there is no stage '{unknown[0]}'. {fix}")
    if model.stages:
        staged, pair = (
            cast(StagedModel, model),
            ranking.pair(int(ranking.listed[0]) if item is None else item),
        )
        steps = staged.steps_after(Request(pair, user, changed, Bypass(frozenset(changes.skip))))
        stages = [
            {
                "stage": name,
                "rank": None if item is None else step.rank(item),
                "skipped": name in changes.skip,
                "is_ranker": n in (staged.ranker, staged.sorter),
            }
            for n, (name, step) in enumerate(zip(names, steps, strict=True))
        ]
        scores = staged.runner.scores(steps)[ranking.listed]
        return replace(ranking, user=user, listed_scores=scores), changed, stages
    if user is not ranking.user:
        ranking = _for_user(model, ranking, user, item)
    if item is not None and changed:
        pair, scores = ranking.pair(item), ranking.listed_scores.copy()
        score = model.score_edited([ranking.user.query], [(item, changed)])[0]
        scores[pair.place] = pair.score if pair.is_level(score) else score
        ranking = replace(ranking, listed_scores=scores)
    return ranking, changed, []


def _deeds(model: Model, before: User, after: User) -> dict[str, str]:
    """By item id, what they did with it."""
    items = pd.unique(np.append(before.history, after.history)).tolist()
    return {model.items.ids[item]: after.deeds(item).in_short for item in items}


def _values(model: Model, before: User, after: User) -> list[dict[str, Any]]:
    def text(value: Any) -> str | None:
        return None if pd.api.types.is_scalar(value) and pd.isna(value) else value_text(value)

    return [
        {
            "part": part,
            "name": str(name),
            "value": text(value),
            "own": text(getattr(before, part).get(name)),
            "choices": list(map(value_text, model.profiles.values(part, name))),
        }
        for part in ("profile", "context")
        for name, value in getattr(after, part).items()
    ]


def _for_user(model: Model, ranking: Ranking, user: User, item: int | None) -> Ranking:
    try:
        return ranking.for_user(model, user, item)
    except Exception as error:
        if len(user.history):
            raise
        raise WhyrecError(
            "remove: the recommender cannot score an empty history. Keep an item, or add one."
        ) from error


def _changed_user(model: Model, user: User, changes: Changes) -> User:
    if not (changes.remove or changes.add):
        return user
    if not model.declares.reads_history:
        raise WhyrecError(f"remove and add cannot be used: {model.why_no_history}.")
    items, own = model.items, set(user.history.tolist())
    removed = set(map(items.position, changes.remove))
    added = list(dict.fromkeys(map(items.position, changes.add)))
    if absent := removed - own:
        raise WhyrecError(
            f"remove: item '{items.ids[min(absent)]}' is not in the history. Leave it out."
        )
    if present := (own - removed).intersection(added):
        raise WhyrecError(
            f"add: item '{items.ids[min(present)]}' is in the history already. Leave it out."
        )
    return user.without(removed).adding(added)


def _changed_listing(setup: Setup, item: int | None, changes: Changes) -> dict[str, Any]:
    if not (changes.without or changes.fields):
        return {}
    if item is None:
        raise WhyrecError("without and fields change one item's listing. Name it as item.")
    traits = {trait.cause: trait for trait in setup.traits(item).open}
    for cause in set(changes.without) - traits.keys():
        raise WhyrecError(f"without: the item has no trait '{cause}'. {suggest(cause, traits)}")
    edits = edits_of(trait for cause, trait in traits.items() if cause in changes.without)
    typed = {name: checked_field(setup.model, item, name, v) for name, v in changes.fields.items()}
    return changed_fields(setup.items, item, edits) | typed
