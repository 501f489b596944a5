"""A node a method. One that does not apply writes an empty table that says why."""

from whyrec.pipelines.explanation.pipeline import create_pipeline

__all__ = ["create_pipeline"]
