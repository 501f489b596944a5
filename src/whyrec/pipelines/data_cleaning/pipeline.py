"""The inputs and outputs of each node of `data_cleaning`."""

from kedro.pipeline import Node, Pipeline

from whyrec.data import attach_tips
from whyrec.pipelines.data_cleaning.nodes import clean_tables, split_histories
from whyrec.project import Lineage

LINEAGE = {"clean_tables": Lineage(), "split_histories": Lineage(), "assemble_items": Lineage()}


def create_pipeline() -> Pipeline:
    tables: tuple[str, ...] = ("interactions", "short_histories", "event_log", "listings", "tips")
    tables += ("served_events", "user_profiles")
    reading = ["params:source", "params:files", "params:columns"]
    cleaned = {name: name for name in tables}
    cleaned |= {
        "mentions": "supplied_aspects",
        "schema": "item_schema",
        "report": "cleaning_report",
    }
    return Pipeline(
        [
            Node(
                clean_tables,
                ["raw_files", *reading, "params:cleaning", "params:protocol"],
                cleaned,
                name="clean_tables",
            ),
            Node(
                split_histories,
                [
                    "interactions",
                    "short_histories",
                    "params:split",
                    "params:seed",
                    "params:protocol",
                ],
                "splits",
                name="split_histories",
            ),
            Node(attach_tips, ["listings", "tips", "splits"], "items", name="assemble_items"),
        ]
    )
