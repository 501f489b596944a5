"""The inputs and outputs of each node of `blackbox_training`."""

from kedro.pipeline import Node, Pipeline

from whyrec.pipelines.blackbox_training.nodes import (
    chart_training,
    measure_recommender,
    train_aspect_recommender,
    train_recommender,
)
from whyrec.project import Lineage

LINEAGE = {
    "train_recommender": Lineage(),
    "measure_recommender": Lineage(),
    "chart_training": Lineage(),
    "train_aspect_recommender": Lineage(
        derived={"needs_aspects": ("explanation.methods", "recommender.model")}
    ),
    "measure_aspect_recommender": Lineage(),
}


def create_pipeline() -> Pipeline:
    lists, compute = ["params:top_k", "params:seed", "params:sampled_negatives"], "params:compute"
    data = ["item_vectors", "items", "splits", "event_log", "tuned_recommender"]
    data += ["served_events", "user_profiles", "params:context", "params:exclude_seen"]
    return Pipeline(
        [
            Node(
                train_recommender,
                [
                    *data,
                    "params:training",
                    "params:recommender",
                    *lists,
                    "params:use_tuned",
                    compute,
                ],
                "recommender",
                name="train_recommender",
            ),
            Node(
                measure_recommender,
                ["recommender", *lists, compute, "params:recommender.ease.max_items"],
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
                    *lists,
                    "params:explanation.methods",
                    "params:recommender.model",
                    compute,
                ],
                "aspect_recommender",
                name="train_aspect_recommender",
                tags="counter",
            ),
            Node(
                measure_recommender,
                ["aspect_recommender", *lists, compute],
                "aspect_recommender_quality",
                name="measure_aspect_recommender",
                tags="counter",
            ),
        ]
    )
