"""What recommenders that read only ids share: interactions as a matrix, and queries as its rows."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from whyrec.core import Query, WhyrecError, id_text, importing
from whyrec.recommenders._vectors import history_weights

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def history_matrix(
    histories: Sequence[Sequence[int] | np.ndarray], item_count: int, half_life: float = 0
) -> "csr_matrix":
    """A row a history, with 1 for each item or, given a `half_life`, less for older ones."""
    with importing:
        from scipy.sparse import csr_matrix

    ends = np.cumsum([0, *map(len, histories)])
    items = np.fromiter(chain.from_iterable(histories), np.int32, ends[-1])
    ages = np.repeat(ends[1:], np.diff(ends)) - np.arange(1, len(items) + 1)
    weights = history_weights(ages, half_life or None).astype(np.float32)
    return csr_matrix((weights, items, ends), (len(histories), item_count))


class _Numbers(dict[Any, int]):
    """Each id's number, whichever type it comes in. An unknown id gets the count of known ones."""

    def __init__(self, item_ids: Iterable[Any]) -> None:
        super().__init__((id_text(item_id), n) for n, item_id in enumerate(item_ids))
        self.count = len(self)

    def __missing__(self, item_id: Any) -> int:
        self[item_id] = self.get(id_text(item_id), self.count)
        return self[item_id]


class Collaborative:
    """Scores all of `item_ids` from the history alone. Any other item scores 0, and has no effect.

    A subclass gives `score_histories`.
    """

    reads_listing = False
    thread_safe = True

    def __init__(self, item_ids: Sequence[Any], half_life: float = 0) -> None:
        self._numbers, self._half_life = _Numbers(item_ids), half_life
        if self._numbers.count != len(item_ids):
            raise WhyrecError("An id occurs twice among the model's items. Give each once.")

    def score_histories(self, histories: "csr_matrix") -> np.ndarray:
        """A score for each row of a `history_matrix` and each item."""
        raise NotImplementedError

    def score_numbers(self, histories: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
        """As `score_histories`, for histories that hold positions in `item_ids`."""
        count = self._numbers.count
        # An unknown item has a last column, so that it still makes the others older.
        matrix = history_matrix(histories, count + 1, self._half_life)
        matrix.resize(len(histories), count)
        return self.score_histories(matrix)

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        number, count = self._numbers.__getitem__, self._numbers.count
        histories = [list(map(number, query.history)) for query in queries]
        wanted = np.fromiter(map(number, _ids_in(items)), int, len(items))
        scores = self.score_numbers(histories).take(wanted, axis=1, mode="clip")
        scores[:, wanted == count] = 0
        return scores


def _ids_in(items: pd.DataFrame) -> list[Any]:
    if "item_id" not in items:
        raise WhyrecError("This recommender needs the items' ids in a column named item_id.")
    return items["item_id"].tolist()
