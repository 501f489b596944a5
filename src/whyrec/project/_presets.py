"""Named sets of parameters. Whatever the user sets lies over them."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "training": {"recipe": "paper"},
        "explanation": {
            "counter_text": {"patience": 0},
            "counter": {"patience": 0},
            "gumbel": {"hinge_on": "score", "shortlist": 0},
        },
    }
}
