"""A stand-in for a model that knows users by id: its item factors, and a user fitted to them."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from whyrec.adapters._adapter import Adapter, ByUser
from whyrec.adapters._interactions import history_rows
from whyrec.core import Query, generator
from whyrec.data import EventTable
from whyrec.models import FoldIn

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

FOLD_IN_ADVICE = "give the adapter fold_in=True to explain a stand-in made from its item factors"

# A ridge is a share of the factors' mean eigenvalue, so that their scale does not matter.
# The first of each is used where there are no histories to choose on.
_RIDGES, _ALPHAS = (1.0, 0.1, 10.0, 100.0), (100.0, 1.0, 10.0, 1000.0)
_USERS, _TOP = 200, 10


class StandIn(Adapter):
    """Given the users' `histories`, it is the fold-in that best agrees with the `real` model."""

    def __init__(self, real: ByUser, factors: np.ndarray, histories: "csr_matrix | None") -> None:
        super().__init__(f"{real.__name__} fold-in", real.items, real.item_column)
        self.trained, self.wrong_ids = real.trained, real.wrong_ids
        scale = float(np.square(factors, dtype=np.float64).sum()) / factors.shape[1]
        choices = (
            FoldIn(range(len(factors)), factors, ridge * scale, alpha)
            for ridge, alpha in product(_RIDGES, _ALPHAS)
        )
        self.stand_in = (
            f"This is about a stand-in for {real.__name__}, which keeps its item factors and fits"
            " the user to their history."
        )
        self.agreement: float | None = None
        users = np.zeros(0, int) if histories is None else _some_users(histories)
        if histories is None or len(users) < 2:
            self._fold_in = next(choices)
            return
        # The values are chosen on some users, and agreement is measured on others.
        choosing, measuring = (_Lists(real, histories, half) for half in (users[::2], users[1::2]))
        self._fold_in = max(choices, key=choosing.shared_with)
        self.agreement = measuring.shared_with(self._fold_in)
        self.stand_in += f" Their top {measuring.length}s share {self.agreement:.0%} of items."

    def for_run(self, events: pd.DataFrame, top_k: int) -> tuple[Self, np.ndarray]:
        """Its ids are checked. It has no list to match, so it reads newer events too."""
        super().for_run(events, top_k)
        return self, np.ones(len(events), bool)

    def reading(self, table: EventTable) -> Self:
        """It is fitted with no ratings."""
        return self

    def score(self, queries: Sequence[Query], wanted: np.ndarray) -> np.ndarray:
        return self._fold_in.score_histories(history_rows(queries, self.items))[:, wanted]


def _some_users(histories: "csr_matrix") -> np.ndarray:
    """Those with a history, and with more items left than a list holds."""
    counts = histories.getnnz(axis=1)
    users = np.flatnonzero((counts > 0) & (counts < histories.shape[1] - _TOP))
    return generator("fold-in", 0).permutation(users)[:_USERS]


class _Lists:
    """The real model's best unseen items for some users."""

    length = _TOP

    def __init__(self, real: ByUser, histories: "csr_matrix", users: np.ndarray) -> None:
        self._histories = histories[users]
        self._best = self._top(np.stack([real.score_user(user) for user in users]))

    def _top(self, scores: np.ndarray) -> np.ndarray:
        scores[self._histories.nonzero()] = -np.inf
        return np.argpartition(scores, -self.length)[:, -self.length :].copy()

    def shared_with(self, fold_in: FoldIn) -> float:
        best = self._top(fold_in.score_histories(self._histories))
        return float((best[:, :, None] == self._best[:, None]).any(2).mean())
