"""What an item is ranked among."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whyrec import metrics
from whyrec.core import WhyrecError, generator
from whyrec.data import Histories
from whyrec.ranking._model import Model
from whyrec.ranking._ranking import Ranking, best_places, tie_order
from whyrec.ranking._user import User

Candidates = Literal["sampled", "catalogue"]


@dataclass(frozen=True)
class ListRule:
    """`candidates` is "sampled", "catalogue", or the item ids themselves."""

    candidates: str | Sequence[str] = "sampled"
    top_k: int = 5
    seed: int = 0
    negatives: int = 100

    def __post_init__(self) -> None:
        if isinstance(self.candidates, str) and self.candidates not in ("sampled", "catalogue"):
            raise WhyrecError(
                f"candidates is '{self.candidates}'. Use 'catalogue', 'sampled' or a list of ids."
            )
        if not len(self.candidates):
            raise WhyrecError("candidates is empty. Give the ids of the items that were ranked.")
        if not isinstance(self.top_k, int | np.integer) or self.top_k < 1:
            raise WhyrecError(f"k is {self.top_k!r}, but must be a whole number from 1 up.")

    @property
    def label(self) -> str:
        return self.candidates if isinstance(self.candidates, str) else "given"

    def members(self, histories: Histories, user_id: str, item_count: int) -> np.ndarray:
        """A known user's sampled list or catalogue."""
        owned, held_out = histories.owned(user_id), histories.held_out(user_id)
        return self._members(user_id, owned, held_out, histories.target, item_count)

    def _members(
        self,
        user_id: str | None,
        owned: np.ndarray,
        held_out: np.ndarray,
        target: str | None,
        count: int,
    ) -> np.ndarray:
        outside = np.ones(count, dtype=bool)
        outside[owned] = False
        if self.candidates == "catalogue":
            return np.flatnonzero(outside)
        outside[held_out] = False
        pool, draw = (
            np.flatnonzero(outside),
            generator("negatives", self.seed, target or "test", user_id),
        )
        negatives = draw.choice(pool, min(self.negatives, len(pool)), replace=False)
        return np.concatenate([held_out, negatives])

    def order(self, items: np.ndarray, scores: np.ndarray, item_count: int) -> np.ndarray:
        """Best first. Ties fall in a seeded order, which favours neither old nor held-out items."""
        return np.lexsort((tie_order(self.seed, item_count)[items], -scores))

    def ndcg(
        self, items: np.ndarray, scores: np.ndarray, relevant: np.ndarray, item_count: int
    ) -> float:
        """Of the first K of `order`, which it finds without sorting the rest."""
        places = best_places(self.top_k, items, scores, tie_order(self.seed, item_count))
        # An item that the system does not return is no hit, however short the list.
        best = items[places[scores[places] > -np.inf]]
        return metrics.ndcg(best.tolist(), set(relevant.tolist()), self.top_k)

    def rank(self, model: Model, user: User | str, including: int | None = None) -> Ranking:
        """The user's list, with the item `including` added if it is absent."""
        user = user if isinstance(user, User) else model.user(user)
        items, added = self._listed(model, user, including)
        return self._ranking(model, user, items, model.score_list(user.query, items), added)

    def _listed(
        self, model: Model, user: User, including: int | None
    ) -> tuple[np.ndarray, int | None]:
        """The candidates, and `including` if it had to be added."""
        if isinstance(self.candidates, str):
            target, count = model.histories.target, len(model.items.ids)
            left_out = np.append(user.owned, model.unlisted)
            items = self._members(user.id, left_out, user.held_out, target, count)
        else:
            items = np.unique([model.items.position(item_id) for item_id in self.candidates])
        added = None if including is None or including in items else including
        return items if added is None else np.append(items, added), added

    def _ranking(
        self, model: Model, user: User, items: np.ndarray, scores: np.ndarray, added: int | None
    ) -> Ranking:
        tolerance, count = model.declares.tolerance, len(model.items.ids)
        return Ranking(user, items, scores, self, tolerance, added, count, model.unlisted)
