"""Many users' lists, scored in shared calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, tee

import numpy as np

from whyrec.core import EffectParts
from whyrec.questions.catalogue._deeds import UsualDeeds
from whyrec.ranking import ListRule, Model, User, tie_order

# The rank of an item that is in no list.
NOT_LISTED = 0


@dataclass(frozen=True, eq=False)
class UserList:
    """One user's `scores` for the items of `pool`. A place is an index into either.

    `served` is `scores` with -inf for what is no candidate. For the catalogue, the pool is every
    item, so a place is also the item's position.
    """

    user: User
    pool: np.ndarray
    scores: np.ndarray
    served: np.ndarray
    lister: "Lister"
    # The most by which rounding may move one of the best scores, in steps of its type.
    steps_off: float = 4

    @cached_property
    def barred(self) -> np.ndarray:
        """The items that are no candidates in the catalogue."""
        return np.concatenate([self.user.owned, self.lister.model.unlisted])

    @cached_property
    def ties(self) -> np.ndarray:
        """Among equal scores, the lower of these is served first."""
        return self.lister.ties if self.lister.is_catalogue else self.lister.ties[self.pool]

    @cached_property
    def top(self) -> np.ndarray:
        return self.leaders[: self.lister.top_k]

    @cached_property
    def leaders(self) -> np.ndarray:
        """The places of the best 2K, best first. An item that scores -inf is never among them."""
        served, count = self.served, min(2 * self.lister.top_k, len(self.served))
        last = np.partition(served, -count)[-count]
        near = np.flatnonzero(served >= last if last > -np.inf else served > last)
        return near[np.lexsort((self.ties[near], -served[near]))[:count]]

    @cached_property
    def rounding(self) -> float:
        """How far rounding may move one of the best scores."""
        size = max(map(abs, self.served[self.top].tolist()), default=0)
        return (
            self.steps_off * float(np.finfo(self.scores.dtype).eps) * size + self.lister.tolerance
        )

    @property
    def count(self) -> int:
        """How many candidates there are."""
        if not self.lister.is_catalogue:
            return len(self.pool)
        return len(self.pool) - len(set(self.barred.tolist()))

    def rank(self, place: int) -> int:
        return int(self.ranks_in(self.served[None], np.array([place]))[0, 0])

    def place_of(self, item: int) -> int:
        return item if self.lister.is_catalogue else int(np.flatnonzero(self.pool == item)[0])

    def ranks_in(
        self, table: np.ndarray, places: np.ndarray, floor: float | None = None
    ) -> np.ndarray:
        """The rank of each of the `places` in each row of served scores.

        Rivals that score under `floor` in every row are not counted.
        """
        own = table[:, places]
        is_listed = own > -np.inf
        floor = own.min(initial=np.inf, where=is_listed) if floor is None else floor
        near = np.flatnonzero(table.max(0) >= floor)
        rivals, own = table[:, None, near], own[:, :, None]
        wins_tie = self.ties[near] < self.ties[places, None]
        ahead = np.count_nonzero((rivals > own) | ((rivals == own) & wins_tie), axis=2)
        return np.where(is_listed, 1 + ahead, NOT_LISTED)


class Lister:
    """Gives the lists that `rule.rank` gives, with less work for each user."""

    def __init__(self, model: Model, rule: ListRule) -> None:
        self.model, self.rule, self.top_k = model, rule, rule.top_k
        self.is_catalogue, self.tolerance = rule.label == "catalogue", model.declares.tolerance
        self.everything = np.arange(len(model.items.ids))
        self.ties = tie_order(rule.seed, len(self.everything))
        self.deeds = UsualDeeds(model)
        # Whether each item is a candidate again once it is removed from a history.
        self.returns = np.full(len(self.everything), self.is_catalogue)
        self.returns[model.unlisted] = False

    def lists(self, users: Iterable[User], including: int | None = None) -> Iterator[UserList]:
        """A sampled or given list that lacks the item `including` has it added."""
        if not self.is_catalogue:
            for ranking in (self.rule.rank(self.model, user, including) for user in users):
                scores = ranking.listed_scores
                is_barred = (ranking.listed == ranking.added) & (including in self.model.unlisted)
                served = np.where(is_barred, -np.inf, scores).astype(scores.dtype)
                yield UserList(ranking.user, ranking.listed, scores, served, self)
            return
        users, asking = tee(users)
        scored = self.scores((user, self.everything) for user in asking)
        yield from (self._of(*both) for both in zip(users, scored, strict=True))

    def scores(self, requests: Iterable[tuple[User, np.ndarray]]) -> Iterator[np.ndarray | None]:
        """Each user's scores for those items, or None if the history is empty and that fails.

        Not every recommender can serve an empty history, so those share no call.
        """
        requests, others = tee(requests)
        shared = self.model.score_lists((u.query, items) for u, items in others if len(u.history))
        for user, items in requests:
            if len(user.history):
                yield next(shared)
                continue
            try:
                scores = self.model.score_list(user.query, items)
            except Exception:
                scores = None
            yield scores

    def _of(self, user: User, scores: np.ndarray | None, steps_off: float = 4) -> UserList:
        scores = np.full(len(self.everything), -np.inf) if scores is None else scores
        served = scores.copy()
        served[user.owned] = served[self.model.unlisted] = -np.inf
        return UserList(user, self.everything, scores, served, self, steps_off)

    def quick_list(self, user: User, effects: EffectParts | None) -> UserList:
        """The catalogue's list from rough scores, unless their rounding could change its top K."""
        if effects and effects.rough_scores:
            rough = self._of(user, effects.rough_scores(), 4 + len(user.items) ** 0.5)
            best = rough.served[rough.leaders[: self.top_k + 1]].tolist()
            if all(one - after > 2 * rough.rounding for one, after in pairwise(best)):
                return rough
        return next(self.lists([user]))
