"""The functions that `tuning` runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.assembly import METHODS, Asking, make_checkpoint, setup_of, why_unfit
from whyrec.causes import Constraints, check_constraints
from whyrec.data import Histories
from whyrec.models import COLLABORATIVE, Checkpoint, RecommenderSettings
from whyrec.paper import ItemVectors, TrainingSettings
from whyrec.project import StoredRecommender, as_set
from whyrec.ranking import ListRule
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
    top_k: int,
    seed: int,
    negatives: int,
    trials: int,
    compute: Compute,
) -> tuple[Result, Result, Result]:
    if choice.own_code:
        return _with_charts({"values": {}, "skipped": "Your own recommender is not tuned."})
    item_ids, rule = list(items.item_id), ListRule("sampled", top_k, seed, negatives)
    if choice.model in COLLABORATIVE:
        search = collaborative_search(choice, item_ids, splits, rule)
    else:
        search = recommender_search(vectors, item_ids, splits, as_set(settings), rule, compute)
    return _with_charts(search.run(studies, trials))


def train_before_refit(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    tuned: Result,
    events: Dataset,
    users: pd.DataFrame,
    context: dict[Any, Any],
    exclude_seen: bool | None,
    settings: TrainingSettings,
    choice: RecommenderSettings,
    top_k: int,
    seed: int,
    negatives: int,
    compute: Compute,
) -> Checkpoint:
    histories = Histories(splits, list(items.item_id)).without_test()
    values, rule = tuned["values"], ListRule("sampled", top_k, seed, negatives)
    asking = Asking.stored(events, users, context=context, exclude_seen=exclude_seen)
    return make_checkpoint(
        choice, vectors, items, histories, asking, as_set(settings), values, rule, compute
    )


@dataclass(frozen=True)
class ExplainerStudy:
    """The node of one method's study. Unlike a `partial`, its code shows in kedro-viz."""

    method: str

    def tune(
        self,
        recommender: StoredRecommender,
        studies: Path,
        given: dict[str, Any],
        methods: list[str],
        candidates: str,
        top_k: int,
        seed: int,
        negatives: int,
        constraints: Constraints,
        tuning: TuningSettings,
        compute: Compute,
    ) -> tuple[Result, Result, Result]:
        """Search one method's settings on the validation recommendations."""
        method, model = self.method, recommender.model(compute).measured
        left_out = f"{method} is not in explanation.methods."
        explainer = METHODS[method].configured(METHODS[method].settings())
        if reason := why_unfit(explainer, model) if method in methods else left_out:
            return _with_charts({"values": {}, "skipped": reason})
        check_constraints(constraints, model)
        model.histories = model.histories.without_test()
        setup = setup_of(model, constraints, seed, compute)
        settings, identity = METHODS[method].settings(**given), recommender.stored.identity
        rule = ListRule(candidates, top_k, seed, negatives)
        search = explainer_search(method, setup, identity, settings, rule, tuning)
        return _with_charts(search.run(studies, tuning.trials))
