"""Long lists' scores, kept between calls."""

from threading import Lock
from typing import Any

import numpy as np
from cachetools import TTLCache

from whyrec.core import as_finite, drift_limit
from whyrec.ranking import ListRule, Model, Pair, Ranking, User

# A shorter list is quick to score again, and is then never out of date.
_LEAST_ITEMS = 20_000
_SECONDS = 60
# With the sorted copy that a search of the history adds.
_BYTES_AN_ITEM = 40
_SPOT_CHECKS = 32


class KeptLists:
    """A live model may change, so a kept list is short-lived and is spot-checked on each use."""

    def __init__(self, memory_mb: int) -> None:
        self._kept: TTLCache[Any, Ranking] = TTLCache(
            memory_mb * 2**20 // _BYTES_AN_ITEM, _SECONDS, getsizeof=lambda ranking: ranking.count
        )
        self._lock = Lock()

    def fresh(self, model: Model, rule: ListRule, user: User, item: int | None = None) -> Ranking:
        """The user's list scored now, with the `item` added if it is absent."""
        ranking = rule.rank(model, user, item)
        if ranking.added is None and _LEAST_ITEMS <= ranking.count <= self._kept.maxsize:
            with self._lock:
                self._kept[_key(model, rule, user)] = ranking
        return ranking

    def pair(self, model: Model, rule: ListRule, user: User, item: int) -> Pair:
        with self._lock:
            kept = self._kept.get(_key(model, rule, user))
        if kept and item in kept.listed and _still_holds(model, pair := kept.pair(item)):
            return pair
        return self.fresh(model, rule, user, item).pair(item)


def _key(model: Model, rule: ListRule, user: User) -> tuple[Any, ...]:
    return model, rule, user.query


def _still_holds(model: Model, pair: Pair) -> bool:
    """Whether the item, the top of the list and a spread of the rest score as they did."""
    ranking = pair.ranking
    spread = np.linspace(0, ranking.count - 1, _SPOT_CHECKS).astype(int)
    items = np.concatenate([[pair.item], ranking.leaders, ranking.listed[spread]])
    then = np.concatenate([[pair.score], ranking.leading_scores, ranking.listed_scores[spread]])
    changes = np.abs(as_finite(model.score_list(pair.user.query, items)) - as_finite(then))
    return bool((changes <= drift_limit(then, ranking.step, ranking.declared_tolerance)).all())
