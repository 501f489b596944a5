"""A recommender's NDCG beside three controls that get the same history."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from whyrec.core import generator, shuffled
from whyrec.metrics import bootstrap_interval, ndcg
from whyrec.recommenders._lists import ListRule
from whyrec.recommenders._model import Model, User
from whyrec.runtime import matmul, progress

Score = Callable[[User, np.ndarray], np.ndarray]

# Beyond this many scores, a seeded sample of the users is measured.
_MAX_SCORES = 10_000_000
_MAX_OUTSIDE_SCORES = 200_000


def measure_quality(model: Model, rule: ListRule) -> dict[str, Any]:
    """The figures for sampled lists, with the whole catalogue's under `catalogue`."""
    sampled, catalogue = (
        measure_list(model, replace(rule, candidates=name)) for name in ("sampled", "catalogue")
    )
    return {"name": model.name, "top_k": rule.top_k, **sampled, "catalogue": catalogue}


def controls(model: Model, seed: int) -> dict[str, Score]:
    histories = model.histories
    past = [histories.past(user_id, model.with_validation) for user_id in histories.user_ids]
    counts = np.bincount(np.concatenate(past), minlength=len(model.items.ids))
    scorers: dict[str, Score] = {
        "random": lambda user, items: generator("control", seed, user.id).random(len(items)),
        "popularity": lambda user, items: counts[items],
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

        scorers["cosine"] = cosine
    return scorers


def measure_list(model: Model, rule: ListRule) -> dict[str, Any]:
    scorers: dict[str, Score] = {"model": lambda user, items: model.score_list(user.query, items)}
    scorers |= controls(model, rule.seed)
    histories, count = model.histories, len(model.items.ids)
    budget = _MAX_SCORES if model.vectors else _MAX_OUTSIDE_SCORES
    length = count if rule.candidates == "catalogue" else min(count, rule.negatives)
    users = [
        u for u in shuffled(histories.user_ids, "quality", rule.seed) if len(histories.held_out(u))
    ]
    users = users[: max(20, budget // length)]
    values: dict[str, list[float]] = {name: [] for name in scorers}
    for user_id in progress(users, f"Ranking ({rule.label})", "users"):
        user, items = model.user(user_id), rule.members(histories, user_id, count)
        relevant = set(histories.held_out(user_id).tolist())
        for name, score in scorers.items():
            scores = score(user, items)
            # Only the best need sorting.
            best = np.flatnonzero(scores >= np.sort(scores)[-min(rule.top_k, len(items))])
            top = items[best][rule.order(items[best], scores[best], count)]
            values[name].append(ndcg(top.tolist(), relevant, rule.top_k))
    means = {name: float(np.mean(column)) for name, column in values.items()}
    own = means.pop("model")
    return {
        "candidates": rule.label,
        "users": len(users),
        "ndcg": own,
        "controls": {"cosine": None} | means,
        "loses_to": [name for name, mean in means.items() if mean >= own],
        "intervals": {
            name: bootstrap_interval(column, users, seed=rule.seed)
            for name, column in values.items()
        },
    }
