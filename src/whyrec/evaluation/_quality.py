"""A recommender's NDCG beside controls that get the same history."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whyrec.core import generator, shuffled
from whyrec.metrics import bootstrap_interval
from whyrec.models import Collaborative, EaseSettings, Fitter
from whyrec.ranking import ListRule, Model, User
from whyrec.runtime import matmul, progress

Lists = Sequence[tuple[User, np.ndarray]]
# For each user and their list of items, the scores.
Score = Callable[[Lists], Iterable[np.ndarray]]

# Beyond this many scores, a seeded sample of the users is measured.
_MAX_SCORES = 10_000_000
_MAX_OUTSIDE_SCORES = 200_000
_USERS_A_BATCH = 50
_FIRST_SCORED = 128


def measure_quality(
    model: Model, rule: ListRule, ease: EaseSettings | None = None
) -> dict[str, Any]:
    """The figures for sampled lists, with the whole catalogue's under `catalogue`.

    With `ease`, EASE is among the controls. `ndcg` is None if no item is held out.
    """
    model = model.measured
    if not any(len(model.histories.held_out(user_id)) for user_id in model.histories.user_ids):
        return {"name": model.name, "top_k": rule.top_k, "users": 0, "ndcg": None}
    scorers = controls(model, rule, ease)
    sampled, catalogue = (
        measure_list(model, replace(rule, candidates=name), scorers)
        for name in ("sampled", "catalogue")
    )
    quality = {"name": model.name, "top_k": rule.top_k, **sampled, "catalogue": catalogue}
    quality["encoder_precision"] = model.encoder_precision
    if ease and "neighbours" in scorers:
        quality["note"] = (
            f"The catalogue is past EASE's limit of {ease.max_items:,} items, so a sparse"
            " item-neighbour model stands in for that control."
        )
    return quality


def controls(model: Model, rule: ListRule, ease: EaseSettings | None) -> dict[str, Score]:
    histories = model.histories
    past = [histories.past(user_id, model.with_validation) for user_id in histories.user_ids]
    counts = np.bincount(np.concatenate(past), minlength=len(model.items.ids))
    scorers: dict[str, Score] = {
        "random": _each(lambda u, items: generator("control", rule.seed, u.id).random(len(items))),
        "popularity": _each(lambda user, items: counts[items]),
    }
    if (vectors := model.vectors) is not None:
        centre = vectors.catalogue.vectors.mean(0)
        centred = vectors.catalogue.vectors - centre
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12

        def cosine(user: User, items: np.ndarray) -> np.ndarray:
            taste = vectors.user_vector(user.query) - centre
            if 4 * len(items) > len(centred):
                return matmul(centred, taste)[items]
            return matmul(centred[items], taste)

        scorers["cosine"] = _each(cosine)
    if ease and model.name != ("neighbours" if len(counts) > ease.max_items else "ease"):
        name, fitted = Fitter(histories, model.items.ids, rule).control(ease, model.with_validation)
        scorers[name] = partial(_collaborative_scores, fitted)
    return scorers


def _each(score: Callable[[User, np.ndarray], np.ndarray]) -> Score:
    return lambda lists: (score(user, items) for user, items in lists)


def _collaborative_scores(recommender: Collaborative, lists: Lists) -> Iterable[np.ndarray]:
    rows = recommender.score_many_users([user.history for user, _ in lists])
    return (row[items] for row, (_, items) in zip(rows, lists, strict=True))


def _scores_for_ndcg(model: Model, top_k: int, user: User, items: np.ndarray) -> np.ndarray:
    """Once K items beat every held-out one, NDCG is 0, so the rest are left at -inf.

    In a catalogue, that is so for most users after a few hundred items.
    """
    if model.vectors is None or len(items) <= _FIRST_SCORED:
        return model.score_list(user.query, items)
    is_held_out = np.isin(items, user.held_out)
    order = np.argsort(~is_held_out, kind="stable")
    scores, start, end = np.full(len(items), -np.inf), 0, _FIRST_SCORED + int(is_held_out.sum())
    while start < len(items):
        scores[order[start:end]] = model.score_list(user.query, items[order[start:end]])
        if np.count_nonzero(scores > scores[is_held_out].max(initial=-np.inf)) >= top_k:
            break
        start, end = end, 2 * end
    return scores


def measure_list(model: Model, rule: ListRule, against: dict[str, Score]) -> dict[str, Any]:
    scorers = {"model": _each(partial(_scores_for_ndcg, model, rule.top_k))} | against
    if model.learns_from_choices and isinstance(model.recommender, Collaborative):
        scorers["model"] = partial(_collaborative_scores, model.recommender)
    histories, count = model.histories, len(model.items.ids)
    is_quick = model.vectors or isinstance(model.recommender, Collaborative)
    # Stages run on the whole catalogue, whatever the list.
    is_whole = rule.candidates == "catalogue" or model.stages
    length = count if is_whole else min(count, rule.negatives)
    users = [
        u for u in shuffled(histories.user_ids, "quality", rule.seed) if len(histories.held_out(u))
    ]
    users = users[: max(20, (_MAX_SCORES if is_quick else _MAX_OUTSIDE_SCORES) // length)]
    values: dict[str, list[float]] = {name: [] for name in scorers}
    for start in progress(
        range(0, len(users), _USERS_A_BATCH), f"Ranking ({rule.label})", "batches"
    ):
        batch = users[start : start + _USERS_A_BATCH]
        lists = [(model.user(u), rule.members(histories, u, count)) for u in batch]
        for name, score in scorers.items():
            values[name] += (
                rule.ndcg(items, scores, user.held_out, count)
                for (user, items), scores in zip(lists, score(lists), strict=True)
            )
    # EASE is its own control, and is scored once.
    values |= {"ease": values["model"]} if model.name == "ease" else {}
    means = {name: float(np.mean(column)) for name, column in values.items()}
    own = means.pop("model")
    return {
        "candidates": rule.label,
        "users": len(users),
        "ndcg": own,
        "controls": {"cosine": None} | means,
        "loses_to": [name for name, mean in means.items() if mean >= own and name != model.name],
        "intervals": {
            name: bootstrap_interval(column, users, seed=rule.seed)
            for name, column in values.items()
        },
    }
