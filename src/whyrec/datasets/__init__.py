"""The Kedro dataset types that the catalog names."""

from whyrec.datasets._inputs import HandleDataset, PairsDataset, RawDataset
from whyrec.datasets._inputs import InputDataset as InputDataset
from whyrec.datasets._outputs import (
    ChartDataset,
    JSONDataset,
    OutputDataset,
    PageDataset,
    RecommenderDataset,
    TableDataset,
    TunedDataset,
)
from whyrec.datasets._previews import table_size as table_size

__all__ = [
    "ChartDataset",
    "HandleDataset",
    "JSONDataset",
    "OutputDataset",
    "PageDataset",
    "PairsDataset",
    "RawDataset",
    "RecommenderDataset",
    "TableDataset",
    "TunedDataset",
]
