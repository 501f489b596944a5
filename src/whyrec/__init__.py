"""Why was this recommended? The smallest change to an item that alters a top K."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from whyrec._errors import WhyrecError

if TYPE_CHECKING:
    from whyrec._loading import from_frames, load
    from whyrec._run import Run
    from whyrec.explainers._advice import Advice
    from whyrec.explainers._custom import Case
    from whyrec.explainers._edits import Edit
    from whyrec.explainers._explanation import Explanation
    from whyrec.recommenders._check import check_ranker, check_scorer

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
    "Advice": "explainers._advice",
    "Case": "explainers._custom",
    "Edit": "explainers._edits",
    "Explanation": "explainers._explanation",
    "Run": "_run",
    "check_ranker": "recommenders._check",
    "check_scorer": "recommenders._check",
    "from_frames": "_loading",
    "load": "_loading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whyrec' has no attribute '{name}'")
    return getattr(import_module(f"whyrec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
