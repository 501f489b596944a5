"""The functions that `blackbox_training` runs."""

from typing import Any

import pandas as pd

from whyrec.features import AspectMatrices, Histories, ItemVectors
from whyrec.project import Lists, StoredRecommender
from whyrec.recommenders import (
    Checkpoint,
    OwnRecommender,
    TrainingSettings,
    adopt,
    measure_quality,
    train_aspect_network,
    train_network,
)
from whyrec.reporting import training_curve
from whyrec.runtime import Compute


def train_recommender(
    vectors: ItemVectors,
    items: pd.DataFrame,
    splits: pd.DataFrame,
    tuned: dict[str, Any],
    settings: TrainingSettings,
    own: OwnRecommender,
    lists: Lists,
    use_tuned: bool,
    compute: Compute,
) -> Checkpoint:
    histories = Histories(splits, list(items.item_id))
    if own.scorer or own.ranker:
        return adopt(own, vectors, items, histories)
    return train_network(
        vectors, histories, settings, tuned["values"] if use_tuned else {}, lists.rule(), compute
    )


def train_aspect_recommender(
    matrices: AspectMatrices,
    splits: pd.DataFrame,
    settings: TrainingSettings,
    lists: Lists,
    needed: bool,
    compute: Compute,
) -> Checkpoint:
    if not needed:
        return Checkpoint(about={"skipped": "counter is not in explanation.methods."})
    return train_aspect_network(matrices, splits, settings, lists.rule(), compute)


def measure_recommender(
    recommender: StoredRecommender, lists: Lists, compute: Compute
) -> dict[str, Any]:
    if recommender.skipped:
        return {"ndcg": None, "skipped": recommender.skipped}
    about = recommender.checkpoint.about
    made_with = {key: about[key] for key in ("settings", "sources", "best_epoch") if key in about}
    return measure_quality(recommender.model(compute), lists.rule()) | made_with


def chart_training(recommender: StoredRecommender) -> dict[str, Any]:
    return training_curve(recommender.checkpoint.about)
