"""Metrics as plain functions. Importing them loads NumPy and nothing heavier."""

from whyrec.metrics._formulas import (
    fns,
    leaves_top_k,
    ndcg,
    precision_recall_f1,
    soft_precision_recall_f1,
    stability,
    stays_in_top_k,
)
from whyrec.metrics._intervals import bootstrap_interval

__all__ = [
    "bootstrap_interval",
    "fns",
    "leaves_top_k",
    "ndcg",
    "precision_recall_f1",
    "soft_precision_recall_f1",
    "stability",
    "stays_in_top_k",
]
