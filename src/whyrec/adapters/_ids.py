"""The caller's ids, and the numbers that a model knows them by."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import WhyrecError, id_text, suggest

UNKNOWN = -1


class Ids(dict[Any, int]):
    """Each id's number, whichever type it comes in, or `UNKNOWN`. `own` lists the ids as given.

    With `if_unknown`, an unknown id is an error, and that sentence says how to fix it.
    """

    def __init__(self, ids: Iterable[Any], name: str, if_unknown: str | None = None) -> None:
        if isinstance(ids, str | Mapping | set) or not isinstance(ids, Iterable):
            raise WhyrecError(
                f"{name} is a {type(ids).__name__}. Give a list of ids, in the model's order."
            )
        self.own, self._if_unknown = list(ids), if_unknown
        super().__init__((id_text(key), n) for n, key in enumerate(self.own))
        if len(self) != len(self.own):
            raise WhyrecError(f"{name} holds an id twice. Give each once.")

    def __missing__(self, key: Any) -> int:
        number = self.get(id_text(key), UNKNOWN)
        if number == UNKNOWN and self._if_unknown:
            raise WhyrecError(f"The model does not know the id {key!r}. {self._if_unknown}")
        self[key] = number
        return number

    def numbers(self, ids: Sequence[Any]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, ids), np.intp, len(ids))

    def known(self, ids: Sequence[Any]) -> np.ndarray:
        """The numbers of the ids that the model knows, in their order."""
        numbers = self.numbers(ids)
        return numbers[numbers != UNKNOWN]

    def of_user(self, user_id: Any) -> int:
        return UNKNOWN if user_id is None else self[user_id]

    def find(self, key: Any) -> int:
        """The id's number or `UNKNOWN`, and never an error."""
        return UNKNOWN if key is None else self.get(id_text(key), UNKNOWN)

    def look_up(self, ids: pd.Series) -> np.ndarray:
        """As `find` for a whole column. Each distinct id is looked up once."""
        codes, distinct = pd.factorize(ids)
        return np.fromiter(map(self.find, distinct.tolist()), np.intp)[codes]


def plain_header(header: Any) -> str:
    """`Item ID`, `itemId` and `item_id` are one header."""
    return "".join(filter(str.isalnum, str(header).lower()))


def require_columns(items: pd.DataFrame, headers: Iterable[Any], parameter: str) -> None:
    for header in headers:
        if header not in items.columns:
            choices = suggest(str(header), map(str, items.columns))
            raise WhyrecError(f"{parameter}: the items have no column {header!r}. {choices}")


def id_header(items: pd.DataFrame, item_column: Any) -> Any:
    """The header of the rows' ids. A column that is neither named nor alone is never guessed."""
    if item_column is not None:
        require_columns(items, [item_column], "item_column")
        return item_column
    for header in items.columns:
        if plain_header(header) == "itemid" or len(items.columns) == 1:
            return header
    raise WhyrecError(
        "The items have no item_id column. Give the adapter item_column=, which is one of:"
        f" {', '.join(map(str, items.columns))}."
    )


def ids_in(items: pd.DataFrame, item_column: Any) -> list[Any]:
    return items[id_header(items, item_column)].tolist()
