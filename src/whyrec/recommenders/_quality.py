"""A recommender's NDCG beside three controls that get the same history."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from whyrec.core import generator, shuffled
from whyrec.metrics import bootstrap_interval, ndcg
from whyrec.recommenders._lists import ListRule
from whyrec.recommenders._rankers import Ranker, VectorRanker
from whyrec.runtime import matmul, progress

Score = Callable[[str, np.ndarray], np.ndarray]

# Beyond this many scores, a seeded sample of the users is measured.
_MAX_SCORES = 10_000_000
_MAX_OUTSIDE_SCORES = 200_000


def measure_quality(ranker: Ranker, rule: ListRule) -> dict[str, Any]:
    """The figures for sampled lists, with the whole catalogue's under `catalogue`."""
    scorers = {"model": ranker.raw, **controls(ranker, rule.seed)}
    sampled, catalogue = (
        _measure(ranker, scorers, replace(rule, candidates=name))
        for name in ("sampled", "catalogue")
    )
    return {"name": ranker.name, "top_k": rule.top_k, **sampled, "catalogue": catalogue}


def controls(ranker: Ranker, seed: int) -> dict[str, Score]:
    histories = ranker.histories
    with_validation = not isinstance(ranker, VectorRanker) or ranker.with_validation
    past = [histories.past(user_id, with_validation) for user_id in histories.user_ids]
    counts = np.bincount(np.concatenate(past), minlength=len(ranker.items.ids))
    scorers: dict[str, Score] = {
        "random": lambda user_id, items: generator("control", seed, user_id).random(len(items)),
        "popularity": lambda user_id, items: counts[items],
    }
    if isinstance(ranker, VectorRanker):
        centre = ranker.items.vectors.mean(0)
        centred = ranker.items.vectors - centre
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-12

        def cosine(user_id: str, items: np.ndarray) -> np.ndarray:
            user = ranker.user_vector(user_id) - centre
            if 4 * len(items) > len(centred):
                return matmul(centred, user)[items]
            return matmul(centred[items], user)

        scorers["cosine"] = cosine
    return scorers


def _measure(ranker: Ranker, scorers: dict[str, Score], rule: ListRule) -> dict[str, Any]:
    histories, count = ranker.histories, len(ranker.items.ids)
    budget = _MAX_SCORES if isinstance(ranker, VectorRanker) else _MAX_OUTSIDE_SCORES
    length = count if rule.candidates == "catalogue" else min(count, rule.negatives)
    users = [
        u for u in shuffled(histories.user_ids, "quality", rule.seed) if len(histories.held_out(u))
    ]
    users = users[: max(20, budget // length)]
    values: dict[str, list[float]] = {name: [] for name in scorers}
    for user_id in progress(users, f"Ranking ({rule.label})", "users"):
        items = rule.members(histories, user_id, count)
        relevant = set(histories.held_out(user_id).tolist())
        for name, score in scorers.items():
            scores = score(user_id, items)
            # Only the best need sorting.
            best = np.flatnonzero(scores >= np.sort(scores)[-min(rule.top_k, len(items))])
            top = items[best][rule.order(items[best], scores[best], count)]
            values[name].append(ndcg(top.tolist(), relevant, rule.top_k))
    means = {name: float(np.mean(column)) for name, column in values.items()}
    model = means.pop("model")
    return {
        "candidates": rule.label,
        "users": len(users),
        "ndcg": model,
        "controls": {"cosine": None} | means,
        "loses_to": [name for name, mean in means.items() if mean >= model],
        "intervals": {
            name: bootstrap_interval(column, users, seed=rule.seed)
            for name, column in values.items()
        },
    }
