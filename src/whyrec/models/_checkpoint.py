"""What is stored of a fitted model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Checkpoint:
    """A model's weights, or none for a user's own recommender, and how it was made."""

    weights: dict[str, np.ndarray] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
