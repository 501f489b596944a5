"""One list's scores with each history item left out alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.core import as_finite
from whyrec.ranking._model import Model
from whyrec.ranking._ranking import Pair, Ranking

# From so many items on, a history may be longer than a sequence model's window.
_LONG_HISTORY = 60


@dataclass(frozen=True, eq=False)
class LeftOut:
    """`served` has a row for each of the `items`: the list's scores, then the item's own.

    That last column is -inf for an item that does not become a candidate again. `queries` are
    those that it took, or would have taken without the recommender's own effects.
    """

    items: np.ndarray
    served: np.ndarray
    queries: int

    @property
    def table(self) -> np.ndarray:
        """The scores of the original candidates alone."""
        return self.served[:, :-1]

    def gaps(self, pair: Pair) -> np.ndarray:
        """A new rival does not help an item to leave, but does keep one from entering."""
        lists = self.table if pair.goal.kind == "leave" else self.served
        return pair.goal.list_gaps(lists, pair.rank - 1)

    def ranks(self, pair: Pair) -> np.ndarray:
        """Where the pair's item is served without each of the `items`."""
        ranking, scores = pair.ranking, self.table[:, pair.rank - 1]
        # A rival that never comes near the item cannot change its rank.
        near = self.table.max(0, initial=-np.inf) >= scores.min(initial=np.inf)
        near[pair.rank - 1] = False
        rivals, rival_scores = ranking.items[near], self.table[:, near]
        ahead = ranking.are_ahead(rivals, rival_scores, pair.item, scores[:, None]).sum(1)
        return 1 + ahead + ranking.are_ahead(self.items, self.served[:, -1], pair.item, scores)


def leave_out(model: Model, lists: Sequence[tuple[Ranking, np.ndarray]]) -> Iterator[LeftOut]:
    """For each ranking and items of its history. The lists share calls."""
    shortcuts = [_by_effects(model, *one) for one in lists]
    unread = [
        _Unread(model, ranking, items if shortcut is None else items[:0])
        for (ranking, items), shortcut in zip(lists, shortcuts, strict=True)
    ]
    asked = model.score_lists(
        (ranking.user.without([item]).query, ranking.contenders)
        for (ranking, items), shortcut, old in zip(lists, shortcuts, unread, strict=True)
        if shortcut is None
        for item in items.tolist()
        if item not in old.scores
    )
    for (ranking, items), shortcut, old in zip(lists, shortcuts, unread, strict=True):
        count = ranking.count
        places = {item: count + n for n, item in enumerate(ranking.returning.tolist())}
        served = np.empty((len(items), count + 1), ranking.scores.dtype)
        for row, item in zip(served, items.tolist(), strict=True):
            scores = old.scores[item] if item in old.scores else next(shortcut or asked)
            row[:count] = scores[:count]
            row[count] = scores[places[item]] if item in places else -np.inf
        served.setflags(write=False)
        yield LeftOut(items, served, len(items) - len(old.scores) + old.queries)


class _Unread:
    """The `scores` without each item whose events are all older than the model reads.

    The oldest item is left out first. If that moves nothing, halving finds how many can go.
    """

    def __init__(self, model: Model, ranking: Ranking, items: np.ndarray) -> None:
        self._model, self._ranking, self.queries = model, ranking, 0
        self.scores: dict[int, np.ndarray] = {}
        if len(items) < _LONG_HISTORY:
            return
        newest_first = pd.unique(ranking.user.history[::-1])
        oldest_first = newest_first[np.isin(newest_first, items)][::-1].tolist()
        unmoved = self.scores[oldest_first[0]] = self._without(oldest_first[:1])
        low, high = 1, len(oldest_first) if self._is_same(unmoved) else 1
        while high - low > 1:
            middle = (low + high) // 2
            is_same = self._is_same(self._without(oldest_first[:middle]))
            low, high = (middle, high) if is_same else (low, middle)
        self.scores |= dict.fromkeys(oldest_first[:low], unmoved)

    def _without(self, items: list[int]) -> np.ndarray:
        self.queries += 1
        return self._model.score_list(
            self._ranking.user.without(items).query, self._ranking.contenders
        )

    def _is_same(self, scores: np.ndarray) -> bool:
        ranking = self._ranking
        changes = np.abs(as_finite(scores[: ranking.count]) - as_finite(ranking.scores))
        # A list of ranks stays the same under small changes that may add up.
        return not self._model.stages and bool(changes.max() <= ranking.tolerance)


def _by_effects(model: Model, ranking: Ranking, items: np.ndarray) -> Iterator[np.ndarray] | None:
    """The contenders' scores without each item, if the recommender can give them unasked."""
    effects = model.history_effects(ranking.user)
    if effects is None:
        return None
    query, contenders = ranking.user.query, ranking.contenders
    rows = pd.Index(ranking.user.items).get_indexer(items)
    scores = model.score_list(query, contenders)
    return (scores - effects[row].take(contenders) for row in rows)
