"""A `ranker(user_id, items)` as a recommender."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyrec.core import Query, turn_of
from whyrec.ranking._rows import own_copy
from whyrec.ranking._scores import checked_scores

Ranker = Callable[[Any, pd.DataFrame], Any]


@dataclass(frozen=True)
class ByUserId:
    ranker: Ranker

    reads_history = False
    thread_safe = True
    why_no_history = (
        "a ranker is given only the user's id. Pass recommender= instead, which gets the history"
    )

    def __call__(self, queries: Sequence[Query], items: pd.DataFrame) -> np.ndarray:
        scores = [self._score(query.user_id, items) for query in queries]
        return np.stack(scores)

    def _score(self, user_id: Any, items: pd.DataFrame) -> np.ndarray:
        with turn_of(self.ranker):
            # Each call gets its own frame, since a ranker may add columns to it.
            return checked_scores(self.ranker(user_id, own_copy(items)), (len(items),)).copy()
