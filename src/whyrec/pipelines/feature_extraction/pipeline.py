"""The inputs and outputs of each node of `feature_extraction`."""

from pathlib import Path
from typing import Any

from kedro.pipeline import Node, Pipeline

from whyrec.paper import build_vectors, local_files
from whyrec.pipelines.feature_extraction.nodes import (
    build_aspect_matrices,
    encode_text,
    find_aspects,
)
from whyrec.project import Lineage


def _encoder_files(parameters: dict[str, Any]) -> dict[str, Path]:
    files = local_files(parameters["encoder.model"]) if parameters["derived.needs_vectors"] else []
    return {f"encoder/{file.name}": file for file in files}


LINEAGE = {
    "encode_text": Lineage(
        derived={"needs_vectors": ("recommender.model", "recommender.ranker")},
        # `auto` asks for speed, so what was encoded in full precision serves it too.
        serves_auto={"encoder.precision": "float32"},
        model_files=_encoder_files,
    ),
    "build_item_vectors": Lineage(),
    "find_aspects": Lineage(
        derived={"needs_aspects": ("explanation.methods", "recommender.model")}
    ),
    "build_aspect_matrices": Lineage(),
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
