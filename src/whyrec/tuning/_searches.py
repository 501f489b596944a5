"""What is tuned, and by which objective. Test rows are dropped before anything else happens."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from whyrec.assembly import METHODS
from whyrec.causes import Setup
from whyrec.core import WhyrecError, digest
from whyrec.data import Histories
from whyrec.evaluation import sampled_users
from whyrec.models import Fitter, RecommenderSettings
from whyrec.paper import (
    ItemVectors,
    NetworkHead,
    TrainingSettings,
    Validation,
    mean_of_history,
    train_network,
)
from whyrec.ranking import ListRule
from whyrec.runtime import Compute, Settings
from whyrec.search import explain_pairs
from whyrec.tuning._settings import TuningSettings
from whyrec.tuning._spaces import COLLABORATIVE_SPACES, EXPLAINER_SPACES, RECOMMENDER_SPACE
from whyrec.tuning._study import TuningSearch, space_around


def discounted_success(verified: bool, size: int, discount: float = 0.9) -> float:
    """What explainers are tuned for: discount ** (size - 1) if verified, and otherwise 0."""
    return discount ** (size - 1) if verified else 0.0


def one_step_earlier(splits: pd.DataFrame) -> pd.DataFrame:
    """The later half of each user's validation items stands in for the test items.

    A trial then stops early, refits and is measured later in time, as the real model will be.
    """
    rows = splits[splits.split != "test"]
    validation = rows[rows.split == "validation"].groupby("user_id").split
    is_later = validation.cumcount() >= validation.transform("size") // 2
    if is_later.all():
        raise WhyrecError("Tuning needs two validation items a user. Raise split.held_out.")
    return rows.assign(
        split=rows.split.mask(is_later.reindex(rows.index, fill_value=False), "test")
    )


def recommender_search(
    vectors: ItemVectors,
    item_ids: list[str],
    splits: pd.DataFrame,
    settings: TrainingSettings,
    rule: ListRule,
    compute: Compute,
) -> TuningSearch:
    earlier, items = one_step_earlier(splits), vectors.vectors
    histories = Histories(earlier, item_ids)
    later = Validation(histories, rule, len(items), with_validation=True)

    def objective(values: dict[str, Any], report: Callable[[int, float], None]) -> float:
        recipe, _ = settings.resolve(values)
        checkpoint = train_network(vectors, histories, settings, values, rule, compute, report)
        pasts = [histories.past(user_id, recipe.refit) for user_id in later.user_ids]
        users = np.stack([mean_of_history(items, past, recipe.half_life or None) for past in pasts])
        return later.measure(NetworkHead(checkpoint.weights), users, items)["objective"]

    start = settings.resolve({})[0].model_dump(include=set(RECOMMENDER_SPACE))
    space = space_around(RECOMMENDER_SPACE, start, set(settings.model_dump(exclude_none=True)))
    rows = pd.util.hash_pandas_object(earlier, index=False).to_numpy()
    data = [hashlib.sha256(np.ascontiguousarray(array).data).hexdigest() for array in (items, rows)]
    return TuningSearch(
        "recommender", digest(data, settings, rule), space, start, objective, rule.seed
    )


def collaborative_search(
    choice: RecommenderSettings, item_ids: list[str], splits: pd.DataFrame, rule: ListRule
) -> TuningSearch:
    earlier, name = splits[splits.split != "test"], choice.model
    fitter, (given, _) = Fitter(Histories(earlier, item_ids), item_ids, rule), choice.values({})
    # The study starts from what a run would choose without it.
    filled = fitter.filled_in(name, given)
    start = {key: filled[key] for key in COLLABORATIVE_SPACES[name]}
    fixed = set(getattr(choice, name).model_dump(exclude_defaults=True))
    rows = pd.util.hash_pandas_object(earlier, index=False).to_numpy()
    key = digest(hashlib.sha256(np.ascontiguousarray(rows).data).hexdigest(), item_ids, given, rule)

    def objective(values: dict[str, Any], report: Callable[[int, float], None]) -> float:
        return fitter.trial(name, given | values)

    space = space_around(COLLABORATIVE_SPACES[name], start, fixed)
    return TuningSearch(name, key, space, start, objective, rule.seed)


def explainer_search(
    method: str,
    setup: Setup,
    model_identity: str,
    settings: Settings,
    rule: ListRule,
    tuning: TuningSettings,
) -> TuningSearch:
    """`setup` holds the model from before the refit, with histories that have no test rows."""
    model = setup.model
    users = sampled_users(
        model.histories, rule.seed, tuning.max_users, getattr(settings, "max_users", "all")
    )
    size = -(-len(users) // 4)
    parts = [
        [
            pair
            for user_id in users[start : start + size]
            for pair in rule.rank(model, user_id).top()
        ]
        for start in range(0, len(users), size)
    ]

    def objective(values: dict[str, Any], report: Callable[[int, float], None]) -> float:
        tried, scores = settings.model_copy(update=values), []
        for step, pairs in enumerate(parts, 1):
            results = explain_pairs(setup, METHODS[method].configured(tried), pairs)
            scores += [
                discounted_success(r.verified, r.size, tuning.size_discount) for r in results
            ]
            if step < len(parts):
                report(step, float(np.mean(scores)))
        return float(np.mean(scores))

    start = settings.model_dump(include=set(EXPLAINER_SPACES[method]))
    space = space_around(
        EXPLAINER_SPACES[method], start, set(settings.model_dump(exclude_defaults=True))
    )
    key = digest(model_identity, settings, rule, setup.constraints, users, tuning.size_discount)
    return TuningSearch(method, key, space, start, objective, rule.seed)
