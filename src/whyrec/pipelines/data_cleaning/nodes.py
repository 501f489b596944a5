"""The functions that `data_cleaning` runs."""

from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.features import CleaningSettings, SplitSettings, clean_corpus, split_by_time
from whyrec.sources import (
    AmazonSource,
    ColumnSettings,
    FileSettings,
    Source,
    TablesSource,
    YelpSource,
)


def clean_tables(
    raw: Path, kind: str, files: FileSettings, columns: ColumnSettings, settings: CleaningSettings
) -> dict[str, Any]:
    source: Source
    skip_broken = settings.skip_broken_lines
    if kind == "tables":
        source = TablesSource(raw, skip_broken, columns, files)
    else:
        source = {"amazon": AmazonSource, "yelp": YelpSource}[kind](raw, skip_broken, files)
    return vars(clean_corpus(source, settings))


def split_histories(
    interactions: Dataset, short_histories: pd.DataFrame, settings: SplitSettings, seed: int
) -> pd.DataFrame:
    rows = interactions.to_table(["user_id", "item_id", "timestamp", "split"]).to_pandas()
    short = split_by_time(short_histories, settings, seed).assign(split="unused")
    return pd.concat([split_by_time(rows, settings, seed), short], ignore_index=True)
