"""The functions that `data_cleaning` runs."""

from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.data import ColumnSettings, FileSettings, Protocol, SplitSettings, split_by_time
from whyrec.sources import (
    AmazonSource,
    CleaningSettings,
    Source,
    TablesSource,
    YelpSource,
    clean_corpus,
)


def clean_tables(
    raw: Path,
    kind: str,
    files: FileSettings,
    columns: ColumnSettings,
    settings: CleaningSettings,
    protocol: Protocol,
) -> dict[str, Any]:
    source: Source
    skip_broken = settings.skip_broken_lines
    if kind == "tables":
        source = TablesSource(raw, skip_broken, columns, files)
    else:
        source = {"amazon": AmazonSource, "yelp": YelpSource}[kind](raw, skip_broken, files)
    return vars(clean_corpus(source, settings, protocol, columns))


def split_histories(
    interactions: Dataset,
    short_histories: pd.DataFrame,
    settings: SplitSettings,
    seed: int,
    protocol: Protocol,
) -> pd.DataFrame:
    names = [name for name in interactions.schema.names if name not in ("rating", "text")]
    splits = split_by_time(interactions.to_table(names).to_pandas(), settings, seed, protocol)
    if short_histories.empty:
        return splits
    short = split_by_time(short_histories, settings, seed, protocol).assign(split="unused")
    return pd.concat([splits, short], ignore_index=True)
