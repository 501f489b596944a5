"""The functions that `blackbox_training` runs."""

from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.assembly import Asking, make_checkpoint
from whyrec.data import Histories
from whyrec.evaluation import measure_quality
from whyrec.models import Checkpoint, EaseSettings, RecommenderSettings
from whyrec.paper import AspectMatrices, ItemVectors, TrainingSettings, train_aspect_network
from whyrec.project import StoredRecommender, as_set, needs_aspects
from whyrec.ranking import ListRule
from whyrec.reporting import training_curve
from whyrec.runtime import Compute


def train_recommender(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    event_log: Dataset,
    tuned: dict[str, Any],
    events: Dataset,
    users: pd.DataFrame,
    context: dict[Any, Any],
    exclude_seen: bool | None,
    settings: TrainingSettings,
    choice: RecommenderSettings,
    top_k: int,
    seed: int,
    negatives: int,
    use_tuned: bool,
    compute: Compute,
) -> Checkpoint:
    """The `event_log` is not trained on. As an input, it is kept and loaded with the model."""
    histories, values = Histories(splits, list(items.item_id)), tuned["values"] if use_tuned else {}
    rule = ListRule("sampled", top_k, seed, negatives)
    asking = Asking.stored(events, users, context=context, exclude_seen=exclude_seen)
    return make_checkpoint(
        choice, vectors, items, histories, asking, as_set(settings), values, rule, compute
    )


def train_aspect_recommender(
    matrices: AspectMatrices,
    splits: pd.DataFrame,
    settings: TrainingSettings,
    top_k: int,
    seed: int,
    negatives: int,
    methods: list[str],
    model: str,
    compute: Compute,
) -> Checkpoint:
    if not needs_aspects(methods, model):
        why = "counter runs only beside the network, and only if it is in explanation.methods."
        return Checkpoint(about={"skipped": why})
    rule = ListRule("sampled", top_k, seed, negatives)
    return train_aspect_network(matrices, splits, as_set(settings), rule, compute)


def measure_recommender(
    recommender: StoredRecommender,
    top_k: int,
    seed: int,
    negatives: int,
    compute: Compute,
    ease_limit: int | None = None,
) -> dict[str, Any]:
    if recommender.skipped:
        return {"ndcg": None, "skipped": recommender.skipped}
    about = recommender.checkpoint.about
    made_with = {key: about[key] for key in ("settings", "sources", "best_epoch") if key in about}
    ease = EaseSettings(max_items=ease_limit) if ease_limit else None
    rule = ListRule("sampled", top_k, seed, negatives)
    return measure_quality(recommender.model(compute), rule, ease) | made_with


def chart_training(recommender: StoredRecommender) -> dict[str, Any]:
    return training_curve(recommender.checkpoint.about)
