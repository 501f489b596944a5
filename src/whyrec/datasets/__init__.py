"""Kedro datasets, and the lineage that keeps a run's inputs together."""

from whyrec.datasets._inputs import HandleDataset, PairsDataset, RawDataset
from whyrec.datasets._outputs import (
    ChartDataset,
    JSONDataset,
    OutputDataset,
    PageDataset,
    RecommenderDataset,
    TableDataset,
    TunedDataset,
)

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
