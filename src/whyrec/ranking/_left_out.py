"""One list's scores with each history item left out alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.ranking._model import Model
from whyrec.ranking._ranking import Pair, Ranking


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
    shortcuts = [_by_effects(model, *one) for one in lists]
    asked = model.score_lists(
        (ranking.user.without([item]).query, ranking.contenders)
        for (ranking, items), shortcut in zip(lists, shortcuts, strict=True)
        if shortcut is None
        for item in items
    )
    for (ranking, items), shortcut in zip(lists, shortcuts, strict=True):
        count = ranking.count
        places = {item: count + n for n, item in enumerate(ranking.returning.tolist())}
        served = np.empty((len(items), count + 1), ranking.scores.dtype)
        for row, item, scores in zip(served, items.tolist(), shortcut or asked, strict=False):
            row[:count] = scores[:count]
            row[count] = scores[places[item]] if item in places else -np.inf
        served.setflags(write=False)
        yield LeftOut(items, served)


def _by_effects(model: Model, ranking: Ranking, items: np.ndarray) -> Iterator[np.ndarray] | None:
    """The contenders' scores without each item, if the recommender can give them unasked."""
    effects = model.history_effects(ranking.user)
    if effects is None:
        return None
    query, contenders = ranking.user.query, ranking.contenders
    rows = pd.Index(ranking.user.items).get_indexer(items)
    scores = model.score_list(query, contenders)
    return (scores - effects[row].take(contenders) for row in rows)
