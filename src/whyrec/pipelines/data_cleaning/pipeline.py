"""The inputs and outputs of each node of `data_cleaning`."""

from kedro.pipeline import Node, Pipeline

from whyrec.features import attach_tips
from whyrec.pipelines.data_cleaning.nodes import clean_tables, split_histories

REVISIONS = {"clean_tables": 1, "split_histories": 1, "assemble_items": 1}


def create_pipeline() -> Pipeline:
    cleaned = {name: name for name in ("interactions", "short_histories", "listings", "tips")}
    cleaned |= {
        "mentions": "supplied_aspects",
        "schema": "item_schema",
        "report": "cleaning_report",
    }
    return Pipeline(
        [
            Node(
                clean_tables,
                ["raw_files", "params:source", "params:files", "params:columns", "params:cleaning"],
                cleaned,
                name="clean_tables",
            ),
            Node(
                split_histories,
                ["interactions", "short_histories", "params:split", "params:seed"],
                "splits",
                name="split_histories",
            ),
            Node(attach_tips, ["listings", "tips", "splits"], "items", name="assemble_items"),
        ]
    )
