"""One user's scored list, and where an item stands in it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np

from whyrec.core import Goal, generator, typical_step
from whyrec.ranking._model import Model
from whyrec.ranking._user import User

# So few scores are sorted sooner than the best of them are selected.
_FEW = 200
_MASK, _MASK_JUMP = -999, 50


@lru_cache(maxsize=4)
def tie_order(seed: int, item_count: int) -> np.ndarray:
    return generator("ties", seed).permutation(item_count)


def best_places(count: int, items: np.ndarray, scores: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Where the best `count` stand, best first. It selects them, and sorts only those."""
    near = (
        np.arange(len(scores))
        if len(scores) <= max(count, _FEW)
        else _select(count, items, scores, ties)
    )
    return near[np.lexsort((ties[items[near]], -scores[near]))[:count]]


def _select(count: int, items: np.ndarray, scores: np.ndarray, ties: np.ndarray) -> np.ndarray:
    last = np.partition(scores, -count)[-count]
    above, level = np.flatnonzero(scores > last), np.flatnonzero(scores == last)
    room = count - len(above)
    return np.append(above, level[np.argpartition(ties[items[level]], room - 1)[:room]])


def are_masked(scores: np.ndarray) -> np.ndarray:
    """Whether each score is -inf, or a large negative number far below all that is unmasked."""
    if not (low := scores <= _MASK).any():
        return low
    ordered = np.sort(scores.astype(np.float64))[::-1]
    sizes = np.maximum.accumulate(np.abs(ordered))
    masks = ordered[1:][(sizes[1:] > _MASK_JUMP * sizes[:-1]) & (ordered[1:] <= _MASK)]
    return scores <= masks.max(initial=-np.inf)


class Rule(Protocol):
    """What a ranking needs to know of the `ListRule` that made it."""

    @property
    def label(self) -> str: ...
    @property
    def top_k(self) -> int: ...
    @property
    def seed(self) -> int: ...
    def rank(self, model: Model, user: User, including: int | None = None) -> "Ranking": ...


@dataclass(frozen=True, eq=False)
class Ranking:
    """The `listed` items with their scores, in any order. Most answers never sort them all.

    `added` is there only because it was asked about.
    """

    user: User
    listed: np.ndarray
    listed_scores: np.ndarray
    rule: Rule
    declared_tolerance: float = 0.0
    added: int | None = None
    item_count: int = 0
    unlisted: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    # Scores that all of its pairs share, such as those of an empty history.
    shared: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def follows_history(self) -> bool:
        """Whether the candidates change with the history. Sampled and given ones do not."""
        return self.user.exclude_seen and self.rule.label == "catalogue"

    @cached_property
    def returning(self) -> np.ndarray:
        """The history's items that are candidates again once they are removed from it."""
        own = self.user.items if self.follows_history else self.user.items[:0]
        return own[~np.isin(own, self.unlisted) & (own != self.added)]

    @cached_property
    def contenders(self) -> np.ndarray:
        """`items`, then `returning`: all that the list can hold after an edit to the history."""
        return np.append(self.items, self.returning)

    def for_user(self, model: Model, user: User, including: int | None) -> "Ranking":
        """The list that is served when another user, or another history, asks."""
        if self.follows_history:
            return self.rule.rank(model, user, including)
        return replace(self, user=user, listed_scores=model.score_list(user.query, self.listed))

    def are_ahead(self, rivals: Any, rival_scores: Any, item: int, score: Any) -> np.ndarray:
        """Which of the `rivals` are served before the `item`."""
        wins_tie = self._ties[rivals] < self._ties[item]
        return (rival_scores > score) | ((rival_scores == score) & wins_tie)

    @property
    def count(self) -> int:
        return len(self.listed)

    @property
    def _ties(self) -> np.ndarray:
        return tie_order(self.rule.seed, self.item_count or self.count)

    def _first(self, count: int) -> np.ndarray:
        return best_places(count, self.listed, self.listed_scores, self._ties)

    @cached_property
    def _order(self) -> np.ndarray:
        return self._first(self.count)

    @cached_property
    def items(self) -> np.ndarray:
        """All of them, best first."""
        return self.listed[self._order]

    @cached_property
    def scores(self) -> np.ndarray:
        return self.listed_scores[self._order]

    @cached_property
    def _leading(self) -> np.ndarray:
        return self._first(2 * self.rule.top_k + 2)

    @cached_property
    def leaders(self) -> np.ndarray:
        """The start of `items`, to well past the margin."""
        return self.listed[self._leading]

    @cached_property
    def leading_scores(self) -> np.ndarray:
        return self.listed_scores[self._leading]

    def last(self, count: int) -> np.ndarray:
        """The end of `items`, worst first."""
        return self.listed[best_places(count, self.listed, -self.listed_scores, -self._ties)]

    @cached_property
    def step(self) -> float:
        return typical_step(self.leading_scores)

    @cached_property
    def tolerance(self) -> float:
        """Scores this close are tied. Only the scores around the margin decide it."""
        k = self.rule.top_k
        near = np.abs(self.leading_scores[k - 1 : k + 1].astype(np.float64))
        size = float(near[np.isfinite(near)].min()) if np.isfinite(near).any() else 0.0
        rounding = 4 * float(np.finfo(self.listed_scores.dtype).eps) * size
        return max(self.declared_tolerance, 1e-4 * min(self.step, size or 1e-8) + rounding)

    def top(self) -> list["Pair"]:
        """The recommendations. An item that scores -inf is never one."""
        count = int(np.isfinite(self.leading_scores[: self.rule.top_k]).sum())
        return [Pair(self, n + 1, at) for n, at in enumerate(self._leading[:count].tolist())]

    @cached_property
    def _never_served(self) -> "Pair | None":
        """The item that is ranked only because it was asked about, if no list can hold it."""
        pair = None if self.added is None else self.pair(self.added)
        return pair if pair and (pair.is_owned or pair.is_unlisted) else None

    def served(self) -> list[int]:
        """The top K as people see it."""
        hidden = self._never_served
        items = self.leaders[np.isfinite(self.leading_scores)].tolist()
        return [item for item in items if not (hidden and item == hidden.item)][: self.rule.top_k]

    def served_rank(self, item: int) -> int | None:
        """The item's rank as people see it, or None if it is not listed."""
        if item not in self.listed:
            return None
        pair, hidden = self.pair(item), self._never_served
        return pair.shown(pair.rank - bool(hidden and hidden.rank < pair.rank), pair.score)

    def pair(self, item: int) -> "Pair":
        scores, at = self.listed_scores, int(np.flatnonzero(self.listed == item)[0])
        ahead = np.count_nonzero(scores > scores[at])
        ahead += np.count_nonzero(self._ties[self.listed[scores == scores[at]]] < self._ties[item])
        return Pair(self, int(ahead) + 1, at)

    def pair_with(self, model: Model, item: int) -> "Pair":
        """The item's pair, in this list or, if it is absent, in this list with it added."""
        ranking = self if item in self.listed else self.rule.rank(model, self.user, item)
        return ranking.pair(item)


@dataclass(frozen=True, eq=False)
class Pair:
    """A user and an item. The goal is to take it out of the top K or, if outside, bring it in.

    `place` is where it stands in the ranking's `listed`.
    """

    ranking: Ranking
    rank: int
    place: int

    @property
    def user(self) -> User:
        return self.ranking.user

    @cached_property
    def item(self) -> int:
        return int(self.ranking.listed[self.place])

    @property
    def score(self) -> float:
        return float(self.ranking.listed_scores[self.place])

    @property
    def rivals(self) -> np.ndarray:
        """The other items' scores, in any order."""
        return np.delete(self.ranking.listed_scores, self.place)

    def is_level(self, score: float) -> bool:
        """Whether `score` differs from the item's own by no more than rounding."""
        return score == self.score or abs(score - self.score) <= self.ranking.tolerance

    def rank_with(self, score: float) -> int:
        """The rank at which the item would be served if it alone had another score."""
        if self.is_level(score):
            return self.rank
        ranking = self.ranking
        near = np.flatnonzero(ranking.listed_scores >= score)
        near = near[near != self.place]
        rivals, scores = ranking.listed[near], ranking.listed_scores[near]
        return 1 + int(ranking.are_ahead(rivals, scores, self.item, score).sum())

    def shown(self, rank: int, score: float) -> int | None:
        """The `rank`, or None if the item is in no list at that `score`."""
        return None if score == -np.inf or self.is_owned or self.is_unlisted else rank

    @property
    def tied_with(self) -> int:
        """How many rivals have the item's score."""
        if self.score == -np.inf:
            return 0
        distances = np.abs(self.ranking.listed_scores - self.score)
        return int(np.count_nonzero(distances <= self.ranking.tolerance)) - 1

    @cached_property
    def goal(self) -> Goal:
        top_k = self.ranking.rule.top_k
        inside = self.rank <= top_k and self.score > -np.inf
        return Goal("leave" if inside else "enter", top_k, self.ranking.tolerance)

    @cached_property
    def margin(self) -> float:
        """The K-th best score among the other items, or NaN if there are fewer."""
        position = self.goal.top_k - (self.rank > self.goal.top_k)
        scores = self.ranking.leading_scores
        return float(scores[position]) if position < len(scores) else np.nan

    def gap(self, score: Any) -> Any:
        """The goal's gap if the item alone had another score."""
        return self.goal.gap(score, self.margin)

    @cached_property
    def is_owned(self) -> bool:
        """Whether the item is no candidate because the user has it."""
        return self.item == self.ranking.added and self.item in self.user.owned

    @cached_property
    def is_unlisted(self) -> bool:
        """Whether the item is no candidate because the items' file lacks it."""
        return self.item == self.ranking.added and self.item in self.ranking.unlisted

    @cached_property
    def is_masked(self) -> bool:
        return self.score <= _MASK and bool(are_masked(self.ranking.listed_scores)[self.place])
