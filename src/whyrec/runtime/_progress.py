"""Progress bars for long work."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(
    steps: Iterable[Any] | None, label: str, unit: str, total: int | None = None
) -> "tqdm[Any]":
    """A bar that appears only once the work has proved long, and is sparing in a log file."""
    terminal = sys.stderr.isatty()
    return tqdm(
        steps,
        desc=label,
        unit=f" {unit}",
        total=total,
        leave=False,
        delay=1 if terminal else 20,
        mininterval=0.2 if terminal else 20,
        maxinterval=60,
    )
