"""Named sets of parameters. Whatever the user sets lies over them. See docs/paper.md."""

from typing import Any


def _paper(temperature: float, learning_rate: float) -> dict[str, Any]:
    """The paper names two best settings of `gumbel`, and not the corpus that each was best for."""
    return {
        "protocol": "paper",
        "encoder": {"precision": "float32"},
        # The recipe's patience ends the training, long before this limit.
        "training": {"recipe": "paper", "epochs": 1000},
        "explanation": {
            "methods": ["counter", "counter_text", "genetic", "gumbel"],
            "counter": {"patience": 0, "start": "random", "retry": False},
            "counter_text": {"patience": 0, "start": "random"},
            "gumbel": {
                "temperature": temperature,
                "learning_rate": learning_rate,
                "hinge_on": "score",
                "shortlist": 0,
                "matrix": "whole",
                "min_shift": 0.0,
            },
        },
    }


PRESETS: dict[str, dict[str, Any]] = {"paper": _paper(2.0, 0.5), "paper_gumbel_2": _paper(2.2, 0.7)}
