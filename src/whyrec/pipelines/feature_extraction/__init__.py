"""Cleaned tables to word vectors, item vectors and aspect matrices."""

from whyrec.pipelines.feature_extraction.pipeline import create_pipeline

__all__ = ["create_pipeline"]
