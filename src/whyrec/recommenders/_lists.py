"""What an item is ranked among, and where it stands."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, Literal

import numpy as np

from whyrec.core import Goal, WhyrecError, generator, typical_step
from whyrec.features import Histories
from whyrec.recommenders._model import Model, User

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
        owned, held_out = histories.past(user_id, True), histories.held_out(user_id)
        return self._members(user_id, owned, held_out, histories.target, item_count)

    def _members(
        self, user_id: str | None, owned: np.ndarray, held_out: np.ndarray, target: str, count: int
    ) -> np.ndarray:
        outside = np.ones(count, dtype=bool)
        outside[owned] = False
        if self.candidates == "catalogue":
            return np.flatnonzero(outside)
        outside[held_out] = False
        pool, draw = np.flatnonzero(outside), generator("negatives", self.seed, target, user_id)
        negatives = draw.choice(pool, min(self.negatives, len(pool)), replace=False)
        return np.concatenate([held_out, negatives])

    def order(self, items: np.ndarray, scores: np.ndarray, item_count: int) -> np.ndarray:
        """Best first. Ties fall in a seeded order, which favours neither old nor held-out items."""
        return np.lexsort((_tie_order(self.seed, item_count)[items], -scores))

    def best(self, items: np.ndarray, scores: np.ndarray, item_count: int) -> list[int]:
        """The first K of `order`, without sorting the rest."""
        if not (count := min(self.top_k, len(items))):
            return []
        near = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
        return items[near][self.order(items[near], scores[near], item_count)][:count].tolist()

    def rank(self, model: Model, user: User | str, including: int | None = None) -> "Ranking":
        """The user's list, with the item `including` added if it is absent."""
        user = user if isinstance(user, User) else model.user(user)
        items, added = self._listed(model, user, including)
        return self._ranking(model, user, items, model.score_list(user.query, items), added)

    def rank_many(self, model: Model, users: Iterable[User], including: int) -> Iterator["Ranking"]:
        """As `rank`. Users share calls, unless the recommender has a shortcut."""
        waiting = iter(users)
        while batch := list(islice(waiting, 1 + model.scores_a_call // len(model.items.ids))):
            if model.vectors:
                yield from (self.rank(model, user, including) for user in batch)
                continue
            lists = [(user, *self._listed(model, user, including)) for user in batch]
            scored = model.score_lists((user.query, items) for user, items, _ in lists)
            for (user, items, added), scores in zip(lists, scored, strict=True):
                yield self._ranking(model, user, items, scores, added)

    def _listed(
        self, model: Model, user: User, including: int | None
    ) -> tuple[np.ndarray, int | None]:
        """The candidates, and `including` if it had to be added."""
        if isinstance(self.candidates, str):
            target, count = model.histories.target, len(model.items.ids)
            items = self._members(user.id, user.owned, user.held_out, target, count)
        else:
            items = np.unique([model.items.position(item_id) for item_id in self.candidates])
        added = None if including is None or including in items else including
        return items if added is None else np.append(items, added), added

    def _ranking(
        self, model: Model, user: User, items: np.ndarray, scores: np.ndarray, added: int | None
    ) -> "Ranking":
        order = self.order(items, scores, len(model.items.ids))
        return Ranking(user, items[order], scores[order], self, model.declares.tolerance, added)


@lru_cache(maxsize=4)
def _tie_order(seed: int, item_count: int) -> np.ndarray:
    return generator("ties", seed).permutation(item_count)


@dataclass(frozen=True, eq=False)
class Ranking:
    """`items` and their `scores`, best first. `added` is there only because it was asked about."""

    user: User
    items: np.ndarray
    scores: np.ndarray
    rule: ListRule
    declared_tolerance: float = 0.0
    added: int | None = None

    @cached_property
    def step(self) -> float:
        return typical_step(self.scores[: 2 * self.rule.top_k + 2])

    @cached_property
    def tolerance(self) -> float:
        """Scores this close are tied. Only the scores around the margin decide it."""
        k = self.rule.top_k
        near = np.abs(self.scores[k - 1 : k + 1].astype(np.float64))
        size = float(near[np.isfinite(near)].min()) if np.isfinite(near).any() else 0.0
        rounding = 4 * float(np.finfo(self.scores.dtype).eps) * size
        return max(self.declared_tolerance, 1e-4 * min(self.step, size or 1e-8) + rounding)

    def top(self) -> list["Pair"]:
        """The recommendations. An item that scores -inf is never one."""
        count = int(np.isfinite(self.scores[: self.rule.top_k]).sum())
        return [Pair(self, rank) for rank in range(1, count + 1)]

    def pair(self, item: int) -> "Pair":
        return Pair(self, int(np.flatnonzero(self.items == item)[0]) + 1)

    def pair_with(self, model: Model, item: int) -> "Pair":
        """The item's pair, in this list or, if it is absent, in this list with it added."""
        ranking = self if item in self.items else self.rule.rank(model, self.user, item)
        return ranking.pair(item)


@dataclass(frozen=True, eq=False)
class Pair:
    """A user and an item. The goal is to take it out of the top K or, if outside, bring it in."""

    ranking: Ranking
    rank: int

    @property
    def user(self) -> User:
        return self.ranking.user

    @cached_property
    def item(self) -> int:
        return int(self.ranking.items[self.rank - 1])

    @property
    def score(self) -> float:
        return float(self.ranking.scores[self.rank - 1])

    @property
    def rivals(self) -> np.ndarray:
        return np.delete(self.ranking.scores, self.rank - 1)

    @cached_property
    def goal(self) -> Goal:
        top_k = self.ranking.rule.top_k
        inside = self.rank <= top_k and self.score > -np.inf
        return Goal("leave" if inside else "enter", top_k, self.ranking.tolerance)

    @cached_property
    def margin(self) -> float:
        """The K-th best score among the other items, or NaN if there are fewer."""
        position = self.goal.top_k - (self.rank > self.goal.top_k)
        scores = self.ranking.scores
        return float(scores[position]) if position < len(scores) else np.nan

    def gap(self, score: Any) -> Any:
        """The goal's gap if the item alone had another score."""
        return self.goal.gap(score, self.margin)

    @cached_property
    def is_owned(self) -> bool:
        """Whether the item is no candidate because the user has it."""
        return self.item == self.ranking.added and self.item in self.user.owned

    @cached_property
    def is_masked(self) -> bool:
        """Whether the score is -inf, or a large negative number far below all that is unmasked."""
        if self.score == -np.inf or self.score > -999:
            return self.score == -np.inf
        above = self.ranking.scores[: self.rank].astype(np.float64)
        sizes = np.maximum.accumulate(np.abs(above))
        return bool(((sizes[1:] > 50 * sizes[:-1]) & (above[1:] <= -999)).any())
