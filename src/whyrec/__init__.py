"""Why was this recommended? The smallest change to an item that alters a top K."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyrec.api import Run, from_frames, load
    from whyrec.core import WhyrecError
    from whyrec.explainers import Advice, Case, Edit, Explanation
    from whyrec.recommenders import check_ranker, check_scorer

__all__ = [
    "Advice",
    "Case",
    "Edit",
    "Explanation",
    "Run",
    "WhyrecError",
    "check_ranker",
    "check_scorer",
    "from_frames",
    "load",
]

# Imported on first use, so that `whyrec --help` and `whyrec.metrics` stay quick.
_HOMES = {
    "core": ["WhyrecError"],
    "api": ["Run", "from_frames", "load"],
    "explainers": ["Advice", "Case", "Edit", "Explanation"],
    "recommenders": ["check_ranker", "check_scorer"],
}


def __getattr__(name: str) -> Any:
    for package, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"whyrec.{package}"), name)
    raise AttributeError(f"module 'whyrec' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
