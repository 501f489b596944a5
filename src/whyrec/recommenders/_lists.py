"""What an item is ranked among, and where it stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from whyrec.core import WhyrecError, generator
from whyrec.features import Histories
from whyrec.recommenders._rankers import Ranker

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
        if self.top_k < 1:
            raise WhyrecError(f"k is {self.top_k}, but must be at least 1.")

    @property
    def label(self) -> str:
        return self.candidates if isinstance(self.candidates, str) else "given"

    def members(self, histories: Histories, user_id: str, item_count: int) -> np.ndarray:
        outside = np.ones(item_count, dtype=bool)
        if self.candidates == "catalogue":
            outside[histories.past(user_id, with_validation=True)] = False
            return np.flatnonzero(outside)
        outside[histories.items(user_id)] = False
        pool = np.flatnonzero(outside)
        draw = generator("negatives", self.seed, histories.target, user_id)
        negatives = draw.choice(pool, min(self.negatives, len(pool)), replace=False)
        return np.concatenate([histories.held_out(user_id), negatives])

    def order(self, items: np.ndarray, scores: np.ndarray, item_count: int) -> np.ndarray:
        """Best first. Ties fall in a seeded order, which favours neither old nor held-out items."""
        return np.lexsort((_tie_order(self.seed, item_count)[items], -scores))

    def rank(self, ranker: Ranker, user_id: str, including: int | None = None) -> "Ranking":
        count = len(ranker.items.ids)
        if isinstance(self.candidates, str):
            items = self.members(ranker.histories, user_id, count)
        else:
            ranker.histories.items(user_id)
            items = np.unique([ranker.items.position(str(i)) for i in self.candidates]).astype(int)
        if including is not None and including not in items:
            items = np.append(items, including)
        scores = ranker.raw(user_id, items).astype(np.float64)
        order = self.order(items, scores, count)
        return Ranking(user_id, items[order], scores[order], self)


@lru_cache(maxsize=4)
def _tie_order(seed: int, item_count: int) -> np.ndarray:
    return generator("ties", seed).permutation(item_count)


@dataclass(frozen=True, eq=False)
class Ranking:
    user_id: str
    items: np.ndarray
    raw: np.ndarray
    rule: ListRule

    @cached_property
    def tolerance(self) -> float:
        """Scores this close are tied: batching alone moves a score by about a tenth of it."""
        return 1e-5 * float(np.ptp(self.raw)) or 1e-12

    def top(self) -> list["Pair"]:
        return [Pair(self, rank) for rank in range(1, min(self.rule.top_k, len(self.items)) + 1)]

    def pair(self, item: int) -> "Pair":
        return Pair(self, int(np.flatnonzero(self.items == item)[0]) + 1)


@dataclass(frozen=True, eq=False)
class Pair:
    """A user and an item. The goal is to take it out of the top K or, if outside, bring it in."""

    ranking: Ranking
    rank: int

    @property
    def user_id(self) -> str:
        return self.ranking.user_id

    @cached_property
    def item(self) -> int:
        return int(self.ranking.items[self.rank - 1])

    @property
    def raw(self) -> float:
        return float(self.ranking.raw[self.rank - 1])

    @cached_property
    def inward(self) -> bool:
        return self.rank > self.ranking.rule.top_k

    @cached_property
    def margin(self) -> float:
        """The K-th best score among the other items, or NaN if there are fewer."""
        position = self.ranking.rule.top_k - self.inward
        return float(self.ranking.raw[position]) if position < len(self.ranking.raw) else np.nan

    def gap(self, raw: np.ndarray | float) -> np.ndarray:
        """How far a score is from the goal: negative once it is met. A tie does not meet it."""
        beyond = np.asarray(raw, np.float64) - self.margin
        return (-beyond if self.inward else beyond) + self.ranking.tolerance

    def rank_at(self, raw: float) -> int:
        """The item's rank with another score. Ties count against the explanation."""
        rivals = np.delete(self.ranking.raw, self.rank - 1)
        if self.inward:
            return 1 + int((rivals >= raw - self.ranking.tolerance).sum())
        return 1 + int((rivals > raw + self.ranking.tolerance).sum())
