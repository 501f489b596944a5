"""Optuna studies of the recommender and the explainers, on validation data."""

from whyrec.tuning._searches import (
    TuningSettings,
    collaborative_search,
    explainer_search,
    recommender_search,
)
from whyrec.tuning._spaces import EXPLAINER_SPACES

__all__ = [
    "EXPLAINER_SPACES",
    "TuningSettings",
    "collaborative_search",
    "explainer_search",
    "recommender_search",
]
