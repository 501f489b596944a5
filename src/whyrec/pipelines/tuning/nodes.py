"""The functions that `tuning` runs."""

from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.explainers import METHODS, Constraints, Context, check_constraints, why_unfit
from whyrec.features import Histories, ItemVectors
from whyrec.project import Lists, StoredRecommender
from whyrec.recommenders import (
    COLLABORATIVE,
    Checkpoint,
    RecommenderSettings,
    TrainingSettings,
    make_checkpoint,
)
from whyrec.reporting import tuning_history, tuning_importances
from whyrec.runtime import Compute
from whyrec.tuning import TuningSettings, collaborative_search, explainer_search, recommender_search

Result = dict[str, Any]


def _with_charts(result: Result) -> tuple[Result, Result, Result]:
    return result, tuning_history(result), tuning_importances(result)


def tune_recommender(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    studies: Path,
    settings: TrainingSettings,
    choice: RecommenderSettings,
    lists: Lists,
    trials: int,
    compute: Compute,
) -> tuple[Result, Result, Result]:
    if choice.own_code:
        return _with_charts({"values": {}, "skipped": "Your own recommender is not tuned."})
    item_ids, rule = list(items.item_id), lists.rule()
    if choice.model in COLLABORATIVE:
        search = collaborative_search(choice, item_ids, splits, rule)
    else:
        search = recommender_search(vectors, item_ids, splits, settings, rule, compute)
    return _with_charts(search.run(studies, trials))


def train_before_refit(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    tuned: Result,
    settings: TrainingSettings,
    choice: RecommenderSettings,
    lists: Lists,
    compute: Compute,
) -> Checkpoint:
    histories = Histories(splits, list(items.item_id)).without_test()
    values = tuned["values"]
    return make_checkpoint(
        choice, vectors, items, histories, settings, values, lists.rule(), compute
    )


def tune_explainer(
    recommender: StoredRecommender,
    studies: Path,
    given: dict[str, Any],
    enabled: bool,
    lists: Lists,
    constraints: Constraints,
    tuning: TuningSettings,
    compute: Compute,
    *,
    method: str,
) -> tuple[Result, Result, Result]:
    model, left_out = recommender.model(compute), f"{method} is not in explanation.methods."
    if reason := why_unfit(METHODS[method].explainer, model) if enabled else left_out:
        return _with_charts({"values": {}, "skipped": reason})
    check_constraints(constraints, model.items)
    model.histories = model.histories.without_test()
    context = Context(model, constraints, lists.seed, compute)
    settings, identity = METHODS[method].settings(**given), recommender.stored.identity
    search = explainer_search(method, context, identity, settings, lists.rule(), tuning)
    return _with_charts(search.run(studies, tuning.trials))
