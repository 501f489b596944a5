"""Train the recommenders, and measure them beside their controls."""

from whyrec.pipelines.blackbox_training.pipeline import create_pipeline

__all__ = ["create_pipeline"]
