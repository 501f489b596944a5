"""The inputs and outputs of each node of `feature_extraction`."""

from kedro.pipeline import Node, Pipeline

from whyrec.data import build_vectors
from whyrec.pipelines.feature_extraction.nodes import (
    build_aspect_matrices,
    encode_text,
    find_aspects,
)

REVISIONS = {
    "encode_text": 1,
    "build_item_vectors": 1,
    "find_aspects": 1,
    "build_aspect_matrices": 1,
}


def create_pipeline() -> Pipeline:
    encoding = [
        "params:encoder",
        "params:recommender.model",
        "params:recommender.ranker",
        "params:compute",
    ]
    return Pipeline(
        [
            Node(
                encode_text,
                ["items", "item_schema", "splits", "work_cache", *encoding],
                "encoded_text",
                name="encode_text",
            ),
            Node(
                build_vectors,
                ["items", "item_schema", "encoded_text", "params:features"],
                "item_vectors",
                name="build_item_vectors",
            ),
            Node(
                find_aspects,
                [
                    "supplied_aspects",
                    "interactions",
                    "params:explanation.methods",
                    "params:recommender.model",
                ],
                "aspect_mentions",
                name="find_aspects",
                tags="counter",
            ),
            Node(
                build_aspect_matrices,
                ["aspect_mentions", "splits", "items", "params:aspects"],
                "aspect_matrices",
                name="build_aspect_matrices",
                tags="counter",
            ),
        ]
    )
