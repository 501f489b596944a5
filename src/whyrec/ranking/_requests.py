"""Score edited requests for real."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from whyrec import ranking
from whyrec.core import NOTHING, Goal, as_finite
from whyrec.ranking._model import Model
from whyrec.ranking._ranking import Pair
from whyrec.ranking._user import User


@dataclass(frozen=True)
class Bypass:
    """Stages that are `skipped`, and those that `item` alone is let `through`."""

    skipped: frozenset[str] = frozenset()
    through: frozenset[str] = frozenset()
    item: int = -1

    def __bool__(self) -> bool:
        return bool(self.skipped or self.through)


NO_BYPASS = Bypass()


class Request(NamedTuple):
    """A pair as it is asked again. `user` is None if who asks is unchanged, so no rival moves.

    `changes` has the new value of each edited field of the item.
    """

    pair: Pair
    user: User | None = None
    changes: Mapping[str, Any] = NOTHING
    bypass: Bypass = NO_BYPASS

    @property
    def asker(self) -> User:
        return self.user or self.pair.user


@dataclass(frozen=True)
class Outcome:
    """What a request gave. `contender_scores` is set where an edit has moved them all.

    A goal must be met twice: among the original candidates, so that it is not bought with new
    rivals, and as the edited request is served, where a removed item is a rival again.
    """

    request: Request
    score: float
    contender_scores: np.ndarray | None = None
    # Whether it lost its place only to items that were removed from the history.
    is_pushed_out: bool = False

    @property
    def pair(self) -> Pair:
        return self.request.pair

    @property
    def scores(self) -> np.ndarray | None:
        """Those of the original candidates, in their old order."""
        moved = self.contender_scores
        return None if moved is None else moved[: self.pair.ranking.count]

    @cached_property
    def margin(self) -> float:
        if self.scores is None:
            return self.pair.margin
        return float(self.pair.goal.margin(np.delete(self.scores, self.pair.rank - 1)))

    @cached_property
    def _served_rivals(self) -> tuple[np.ndarray, np.ndarray]:
        """The other items of the list that is served for the edited history, and their scores."""
        assert self.contender_scores is not None
        listed = self.pair.ranking
        is_candidate = np.ones(listed.item_count, bool)
        is_candidate[self.request.asker.history] = not listed.follows_history
        is_candidate[self.pair.item] = False
        served = is_candidate[listed.contenders]
        return listed.contenders[served], self.contender_scores[served]

    def _gap_to(self, goal: Goal) -> float:
        gap = goal.gap(self.score, self.margin)
        # Removals only add rivals, which cannot bring an item back that has left.
        if self.scores is None or (goal.kind == "leave" and not self.request.asker.has_additions):
            return float(gap)
        return float(np.fmax(gap, goal.gap(self.score, goal.margin(self._served_rivals[1]))))

    @cached_property
    def gap(self) -> float:
        gap = self._gap_to(self.pair.goal)
        return max(gap, 0.0) if self.is_pushed_out else gap

    @property
    def gap_to_stay(self) -> float:
        return self._gap_to(replace(self.pair.goal, kind="stay"))

    @property
    def has_moved(self) -> bool:
        """Whether any score differs from the original by more than rounding."""
        pair = self.pair
        if self.scores is None:
            return not pair.is_level(self.score)
        before = as_finite(pair.ranking.scores)
        changes = np.abs(as_finite(self.scores) - before)
        return bool((changes > pair.ranking.tolerance + 1e-6 * np.abs(before)).any())

    @property
    def all_tie(self) -> bool:
        """Whether every item that is served has one score."""
        if self.scores is None or self.score == -np.inf:
            return False
        rivals = self._served_rivals[1]
        distances = np.abs(rivals[rivals > -np.inf] - self.score)
        return bool(len(distances) and distances.max() <= self.pair.goal.tolerance)

    @property
    def rank(self) -> int | None:
        """Where the item is served after the edits, or None if it is not listed."""
        pair = self.pair
        if self.scores is None:
            return pair.shown(pair.rank_with(self.score), self.score)
        if self.score == -np.inf:
            return None
        ahead = pair.ranking.are_ahead(*self._served_rivals, pair.item, self.score)
        return pair.shown(1 + int(ahead.sum()), self.score)


def ask(model: Model, requests: Iterable[Request], plainly: bool = False) -> Iterator[Outcome]:
    """With `plainly`, the recommender is called on rows of its table, and no shortcut is taken."""
    if model.stages:
        # A stage may look at the whole list, so any edit may move every rival.
        staged = cast("ranking.StagedModel", model)
        for request in requests:
            whole, pair = staged.whole_list(request, plainly), request.pair
            is_pushed_out = _is_pushed_out(staged, request, whole)
            yield Outcome(
                request, float(whole[pair.item]), whole[pair.ranking.contenders], is_pushed_out
            )
        return
    requests = list(requests)
    own = [request for request in requests if request.changes or request.user is None]
    score = model.score_edited if plainly else model.score_changed
    scores = iter(score([r.asker.query for r in own], [(r.pair.item, r.changes) for r in own]))
    moved = ((r.user.query, r.pair.ranking.contenders) for r in requests if r.user)
    lists = model.score_lists(moved, plainly)
    for request in requests:
        listed = None if request.user is None else next(lists)
        if listed is None or request.changes:
            yield Outcome(request, float(next(scores)), listed)
        else:
            yield Outcome(request, float(listed[request.pair.rank - 1]), listed)


def _is_pushed_out(model: "ranking.StagedModel", request: Request, whole: np.ndarray) -> bool:
    """Stages hide a user's items themselves, so a removed one may return and take its place.

    `whole` has minus the rank of each item, or -inf.
    """
    pair, user, top_k = request.pair, request.user, request.pair.goal.top_k
    if user is None or pair.goal.kind != "leave" or whole[pair.item] >= -top_k:
        return False
    listed = pair.ranking
    newcomers = listed.items[(whole[listed.items] >= -top_k) & (listed.scores == -np.inf)]
    returned = np.intersect1d(newcomers, np.setdiff1d(pair.user.items, user.items))
    if not len(returned):
        return False
    served = np.argsort(-whole)[: np.isfinite(whole).sum()]
    rank = min(-whole[pair.item], len(served) + 1)
    if not rank - len(returned) <= top_k < pair.rank + len(returned):
        return False
    if pair.item in served or request.changes or request.bypass:
        return True
    # It is off the end of the list, so only another query can tell how far it fell.
    without = model.list_without(user.query, served, returned)
    return without is served or pair.item in without[:top_k]
