"""One list's scores with each history item left out alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.ranking._lists import Pair, Ranking
from whyrec.ranking._model import Model


@dataclass(frozen=True, eq=False)
class LeftOut:
    """`served` has a row for each of the `items`: the list's scores, then the item's own.

    That last column is -inf for an item that does not become a candidate again.
    """

    items: np.ndarray
    served: np.ndarray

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
    rows = model.score_lists(
        (model.query(r.user, r.user.history[r.user.history != item]), r.contenders)
        for r, items in lists
        for item in items
    )
    for ranking, items in lists:
        count = ranking.count
        places = {item: count + n for n, item in enumerate(ranking.returning.tolist())}
        served = np.empty((len(items), count + 1), ranking.scores.dtype)
        by_effects = _less_each_effect(model, ranking, items)
        for row, item in zip(served, items.tolist(), strict=True):
            scores = next(rows if model.effects is None else by_effects)
            row[:count] = scores[:count]
            row[count] = scores[places[item]] if item in places else -np.inf
        served.setflags(write=False)
        yield LeftOut(items, served)


def _less_each_effect(model: Model, ranking: Ranking, items: np.ndarray) -> Iterator[np.ndarray]:
    assert model.effects is not None
    scores = model.score_list(ranking.user.query, ranking.contenders)
    for item in items:
        yield scores - model.effects[item].take(ranking.contenders)
