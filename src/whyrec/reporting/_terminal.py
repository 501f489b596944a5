"""Text for a terminal."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console


def console() -> Console:
    """Users' text is never read as markup, and a path is never broken across lines."""
    plain = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not plain.is_terminal:
        plain.width = 120
    return plain


def verdict(quality: Mapping[str, Any], subject: str = "The recommender") -> list[str]:
    controls = ", ".join(f"{n} {v:.3f}" for n, v in quality["controls"].items() if v is not None)
    figure = f"NDCG@{quality['top_k']} on sampled lists is {quality['ndcg']:.3f}"
    lines = [f"{subject}'s {figure} ({controls})."]
    if quality["loses_to"]:
        lines.append(
            f"Warning: it does not beat {' or '.join(quality['loses_to'])}. Explanations of a weak"
            " recommender describe the model, but say little about its users."
        )
    return lines
