"""Why was this recommended? The reason in the history or the listing, proven by ranking again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyrec import adapters, metrics, testing
    from whyrec.api import Run, from_frames, load
    from whyrec.core import (
        Advice,
        Edit,
        Explanation,
        Exposure,
        Goal,
        Influence,
        MissingShortcut,
        Proposal,
        Query,
        Recommender,
        Trait,
        Why,
        WhyrecError,
    )
    from whyrec.explainers import (
        AllowedEdits,
        Batch,
        Case,
        Explainer,
        ProjectedItem,
        VectorShortcut,
    )
    from whyrec.recommenders import check_ranker, check_recommender, check_scorer
    from whyrec.testing import check_explainer

__all__ = [
    "Advice",
    "AllowedEdits",
    "Batch",
    "Case",
    "Edit",
    "Explainer",
    "Explanation",
    "Exposure",
    "Goal",
    "Influence",
    "MissingShortcut",
    "ProjectedItem",
    "Proposal",
    "Query",
    "Recommender",
    "Run",
    "Trait",
    "VectorShortcut",
    "Why",
    "WhyrecError",
    "adapters",
    "check_explainer",
    "check_ranker",
    "check_recommender",
    "check_scorer",
    "from_frames",
    "load",
    "metrics",
    "testing",
]

# Imported on first use, lightest first, so that `whyrec --help` and `whyrec.metrics` stay quick.
_PACKAGES = ("core", "recommenders", "explainers", "api", "testing")
_PUBLIC_PACKAGES = ("adapters", "metrics", "testing")


def __getattr__(name: str) -> Any:
    if name in _PUBLIC_PACKAGES:
        return import_module(f"whyrec.{name}")
    if name in __all__:
        packages = (import_module(f"whyrec.{package}") for package in _PACKAGES)
        return next(getattr(package, name) for package in packages if name in package.__all__)
    raise AttributeError(f"module 'whyrec' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
