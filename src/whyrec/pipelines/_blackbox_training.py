"""Train the recommenders, and measure them beside their controls."""

from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from whyrec._parameters import Lists
from whyrec._settings import Compute
from whyrec.features._aspects import AspectMatrices
from whyrec.features._items import ItemVectors
from whyrec.features._splits import Histories
from whyrec.recommenders._quality import measure_quality
from whyrec.recommenders._recipes import Checkpoint, OwnRecommender, TrainingSettings
from whyrec.reporting._charts import training_curve
from whyrec.storage._recommender import StoredRecommender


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
    # Here and not at the top: torch takes seconds to import, and most commands never need it.
    from whyrec.recommenders._fitting import adopt, fit

    histories = Histories(splits, list(items.item_id))
    if own.scorer or own.ranker:
        return adopt(own, vectors, items, histories)
    return fit(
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
    from whyrec.recommenders._fitting import fit_aspects

    if not needed:
        return Checkpoint(about={"skipped": "counter is not in explanation.methods."})
    return fit_aspects(matrices, splits, settings, lists.rule(), compute)


def measure_recommender(
    recommender: StoredRecommender, lists: Lists, compute: Compute
) -> dict[str, Any]:
    if recommender.skipped:
        return {"ndcg": None, "skipped": recommender.skipped}
    about = recommender.checkpoint.about
    made_with = {key: about[key] for key in ("settings", "sources", "best_epoch") if key in about}
    return measure_quality(recommender.ranker(compute), lists.rule()) | made_with


def chart_training(recommender: StoredRecommender) -> dict[str, Any]:
    return training_curve(recommender.checkpoint.about)


def create_pipeline() -> Pipeline:
    lists, compute = "params:derived.sampled_lists", "params:compute"
    data = ["item_vectors", "items", "splits", "tuned_recommender"]
    return Pipeline(
        [
            Node(
                train_recommender,
                [
                    *data,
                    "params:training",
                    "params:recommender",
                    lists,
                    "params:use_tuned",
                    compute,
                ],
                "recommender",
                name="train_recommender",
            ),
            Node(
                measure_recommender,
                ["recommender", lists, compute],
                "recommender_quality",
                name="measure_recommender",
            ),
            Node(chart_training, "recommender", "training_curve", name="chart_training"),
            Node(
                train_aspect_recommender,
                [
                    "aspect_matrices",
                    "splits",
                    "params:training",
                    lists,
                    "params:derived.needs_aspects",
                    compute,
                ],
                "aspect_recommender",
                name="train_aspect_recommender",
                tags="counter",
            ),
            Node(
                measure_recommender,
                ["aspect_recommender", lists, compute],
                "aspect_recommender_quality",
                name="measure_aspect_recommender",
                tags="counter",
            ),
        ]
    )
