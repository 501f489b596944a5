"""Optuna studies for the recommender and the paper's explainers, on validation data only."""

from whyrec.pipelines.tuning.pipeline import create_pipeline

__all__ = ["create_pipeline"]
