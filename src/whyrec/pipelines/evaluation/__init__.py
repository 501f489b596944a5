"""Explanations to metrics, tables, charts and the explorer page."""

from whyrec.pipelines.evaluation.pipeline import create_pipeline

__all__ = ["create_pipeline"]
