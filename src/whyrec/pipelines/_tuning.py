"""Optuna studies for the recommender and the paper's explainers, on validation data only."""

from functools import partial, update_wrapper
from pathlib import Path
from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from whyrec._parameters import Lists, TuningSettings
from whyrec._settings import Compute
from whyrec.explainers._constraints import Constraints, check_constraints
from whyrec.explainers._context import Context
from whyrec.explainers._registry import METHODS, why_unfit
from whyrec.features._items import ItemVectors
from whyrec.features._splits import Histories
from whyrec.recommenders._recipes import Checkpoint, OwnRecommender, TrainingSettings
from whyrec.reporting._charts import tuning_history, tuning_importances
from whyrec.storage._recommender import StoredRecommender
from whyrec.tuning._spaces import EXPLAINER_SPACES

Result = dict[str, Any]


def _with_charts(result: Result) -> tuple[Result, Result, Result]:
    return result, tuning_history(result), tuning_importances(result)


def tune_recommender(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    studies: Path,
    settings: TrainingSettings,
    own: OwnRecommender,
    lists: Lists,
    trials: int,
    compute: Compute,
) -> tuple[Result, Result, Result]:
    from whyrec.tuning._searches import recommender_search

    if own.scorer or own.ranker:
        return _with_charts({"values": {}, "skipped": "Your own recommender is not tuned."})
    search = recommender_search(
        vectors, list(items.item_id), splits, settings, lists.rule(), compute
    )
    return _with_charts(search.run(studies, trials))


def train_before_refit(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    tuned: Result,
    settings: TrainingSettings,
    own: OwnRecommender,
    lists: Lists,
    compute: Compute,
) -> Checkpoint:
    from whyrec.recommenders._fitting import adopt, fit

    histories = Histories(splits, list(items.item_id)).without_test()
    if own.scorer or own.ranker:
        return adopt(own, vectors, items, histories)
    return fit(vectors, histories, settings, tuned["values"], lists.rule(), compute)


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
    from whyrec.tuning._searches import explainer_search

    ranker = recommender.ranker(compute)
    if (
        reason := why_unfit(method, ranker)
        if enabled
        else f"{method} is not in explanation.methods."
    ):
        return _with_charts({"values": {}, "skipped": reason})
    check_constraints(constraints, ranker.items)
    ranker.histories = ranker.histories.without_test()
    context = Context(ranker, constraints, lists.seed, compute)
    settings, identity = METHODS[method].settings(**given), recommender.stored.identity
    search = explainer_search(method, context, identity, settings, lists.rule(), tuning)
    return _with_charts(search.run(studies, tuning.trials))


def _outputs(name: str) -> list[str]:
    return [f"tuned_{name}", f"tuning_history_{name}", f"tuning_importances_{name}"]


def _explainer_node(method: str) -> Node:
    own = [f"params:explanation.{method}", f"params:derived.{method}.enabled"]
    shared = ["params:derived.lists", "params:constraints", "params:tuning", "params:compute"]
    function = update_wrapper(partial(tune_explainer, method=method), tune_explainer)
    inputs = ["validation_recommender", "studies", *own, *shared]
    return Node(function, inputs, _outputs(method), name=f"tune_{method}", tags=method)


def create_pipeline() -> Pipeline:
    data = ["item_vectors", "items", "splits"]
    settings = ["params:training", "params:recommender", "params:derived.sampled_lists"]
    return Pipeline(
        [
            Node(
                tune_recommender,
                [*data, "studies", *settings, "params:tuning.trials", "params:compute"],
                _outputs("recommender"),
                name="tune_recommender",
            ),
            Node(
                train_before_refit,
                [*data, "tuned_recommender", *settings, "params:compute"],
                "validation_recommender",
                name="train_before_refit",
            ),
            *map(_explainer_node, EXPLAINER_SPACES),
        ]
    )
