"""Raw files to cleaned tables and splits."""

from whyrec.pipelines.data_cleaning.pipeline import create_pipeline

__all__ = ["create_pipeline"]
