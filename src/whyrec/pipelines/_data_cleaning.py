"""Raw files to cleaned tables and splits."""

from pathlib import Path
from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline
from pyarrow.dataset import Dataset

from whyrec.features._cleaning import CleaningSettings, clean_corpus
from whyrec.features._splits import SplitSettings, attach_tips, split_by_time
from whyrec.sources._amazon import AmazonSource
from whyrec.sources._source import Source
from whyrec.sources._tables import ColumnSettings, TablesSource
from whyrec.sources._yelp import YelpSource


def clean_tables(
    raw: Path, kind: str, columns: ColumnSettings, settings: CleaningSettings
) -> dict[str, Any]:
    source: Source
    if kind == "tables":
        source = TablesSource(raw, settings.skip_broken_lines, columns)
    else:
        source = {"amazon": AmazonSource, "yelp": YelpSource}[kind](raw, settings.skip_broken_lines)
    return vars(clean_corpus(source, settings))


def split_histories(
    interactions: Dataset, short_histories: pd.DataFrame, settings: SplitSettings, seed: int
) -> pd.DataFrame:
    rows = interactions.to_table(["user_id", "item_id", "timestamp", "split"]).to_pandas()
    short = split_by_time(short_histories, settings, seed).assign(split="unused")
    return pd.concat([split_by_time(rows, settings, seed), short], ignore_index=True)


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
                ["raw_files", "params:source", "params:columns", "params:cleaning"],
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
