"""Who asks for recommendations, and how ids are compared."""

from collections.abc import Container
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Query:
    """The user's half of a request. Ids are of the types that your own frames hold.

    Args:
        user_id: Who asks, or None for a visitor.
        history: The ids of their items, oldest first.

    Examples:
        >>> whyrec.Query("ann", [3, 17])
        Query(user_id='ann', history=(3, 17))
    """

    user_id: Any = None
    history: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "history", tuple(self.history))


def id_text(value: Any) -> str:
    """An id as results hold it. One missing id turns a column into floats, so 1.0 is "1"."""
    if isinstance(value, float | np.floating | Decimal) and float(value).is_integer():
        return str(int(value))
    return str(value)


def known_id(value: Any, known: Container[str]) -> str | None:
    """The one of the `known` ids that `value` names, if any."""
    text = id_text(value)
    # One missing id makes pandas write a whole column as "1.0", and people still say 1.
    forms = (text, text.removesuffix(".0"), f"{text}.0")
    return next((form for form in forms if form in known), None)
