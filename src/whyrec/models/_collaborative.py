"""What recommenders that read only ids share: interactions as a matrix, and queries as its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from whyrec.core import Query, WhyrecError, id_text, importing

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_MOST_SHARED = 10_000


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


def related_histories(
    histories: Sequence[Sequence[int] | np.ndarray], item_count: int, half_life: float
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Runs of histories that share most of their items, as the queries of one search do.

    Each is its rows, its items, and each row's weight for each of them. An item numbered
    `item_count` is unknown: it has no weight, but still makes the others older.
    """
    start = 0
    while start < len(histories):
        end, items = start + 1, set(histories[start])
        while end < len(histories):
            new = () if items.issuperset(histories[end]) else set(histories[end]) - items
            if 2 * len(new) > len(histories[end]) > 1 or len(items) > _MOST_SHARED:
                break
            end += 1
            items.update(new)
        lengths = np.array([len(history) for history in histories[start:end]])
        flat = np.fromiter(chain.from_iterable(histories[start:end]), int, lengths.sum())
        ages = np.repeat(lengths.cumsum(), lengths) - np.arange(1, len(flat) + 1)
        distinct = np.array(sorted(items), int)
        cells = np.repeat(np.arange(end - start) * len(distinct), lengths)
        cells += np.searchsorted(distinct, flat)
        weights = history_weights(np.arange(lengths.max()), half_life or None)[ages]
        shares = np.bincount(cells, weights, len(lengths) * len(distinct))
        shares = shares.reshape(len(lengths), len(distinct))
        # What is that old is lost in the rounding of a score.
        counts = (distinct < item_count) & (shares.max(0) > 2.0**-32)
        yield slice(start, end), distinct[counts], shares[:, counts]
        start = end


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
        self.catalogue = item_ids
        # What whyrec fitted it with, if whyrec did.
        self.values: Mapping[str, Any] = {}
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

    def score_many_users(self, histories: Sequence[np.ndarray]) -> np.ndarray:
        """As `score_numbers`, but quicker where the histories have little in common."""
        return self.score_histories(history_matrix(histories, self._numbers.count, self._half_life))

    def numbers_of(self, item_ids: Iterable[Any]) -> np.ndarray:
        """Positions in `item_ids`. An unknown id gets their count."""
        return np.fromiter(map(self._numbers.__getitem__, item_ids), int)

    def numbers_in(self, items: pd.DataFrame) -> np.ndarray:
        if "item_id" not in items:
            raise WhyrecError("This recommender needs the items' ids in a column named item_id.")
        return self.numbers_of(items["item_id"].tolist())

    def as_row(self, query: Query) -> "csr_matrix":
        """The query's history, of known items, as a row of a `history_matrix`."""
        history = self.numbers_of(dict.fromkeys(query.history))
        return history_matrix([history], self._numbers.count, self._half_life)

    def _score_queries(self, queries: Sequence[Query]) -> np.ndarray:
        number = self._numbers.__getitem__
        # These models are fitted on sets, in which an item stands where it was first chosen.
        sets = (dict.fromkeys(query.history) for query in queries)
        return self.score_numbers([list(map(number, items)) for items in sets])

    def score_positions(self, queries: Sequence[Query], positions: np.ndarray) -> np.ndarray:
        return self._score_queries(queries).take(positions, axis=1)

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        wanted = self.numbers_in(items)
        scores = self._score_queries(queries).take(wanted, axis=1, mode="clip")
        scores[:, wanted == self._numbers.count] = 0
        return scores


def history_weights(ages: np.ndarray, half_life: float | None) -> np.ndarray:
    """An item's weight halves every `half_life` items back in time."""
    return np.ones(ages.shape) if half_life is None else 0.5 ** (ages / half_life)
