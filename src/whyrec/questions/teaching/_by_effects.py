"""The search for a model that gives each user's exact effect. It fits nothing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from whyrec.core import Goal
from whyrec.questions.teaching._training import ExactEffects, Found, Teaching, UserEffects
from whyrec.ranking import Pair

# Leaving out a rival can only make the goal harder, and those far down rarely come up.
_SPARE_RIVALS = 20
_SHORTLIST, _MOST_USERS = 400, 3000
_USERS_A_BLOCK = 50_000

# From scores whose first column is the item's, to what a greedy step makes smallest.
Aim = Callable[[np.ndarray], np.ndarray]


def search_by_effects(teaching: Teaching, exact: ExactEffects, pair: Pair) -> Found:
    """The smallest of a few greedy sets. Among equals, it is one of users who chose the item."""
    rivals = pair.ranking.items[: pair.goal.top_k + _SPARE_RIVALS]
    items = np.append(pair.item, rivals[rivals != pair.item])
    effects_of = partial(exact.effects, pair.user.query, items)
    everyone = teaching.removable(pair.user.id)
    if not len(everyone):
        return Found([], "no other user has a row to take out")
    blocks = np.array_split(everyone, 1 + len(everyone) // _USERS_A_BLOCK)
    alone = np.concatenate([effects_of(block).if_switched() for block in blocks])
    chose_it = np.isin(everyone, teaching.removable(pair.user.id, pair.item))
    gap, best = partial(_gap, pair.goal), list[int]()
    for length in (_SHORTLIST, _MOST_USERS):
        for pool in (np.flatnonzero(chose_it), np.arange(len(everyone))):
            for aim in (partial(_all_gaps, pair.goal), gap, _own_score):
                users = everyone[pool[np.argsort(aim(alone[pool]), kind="stable")[:length]]]
                found = _greedy(effects_of(users), aim, gap, len(users), best) if len(users) else []
                if found and (not best or len(found) < len(best)):
                    best = users[found].tolist()
                if length == _MOST_USERS:
                    # A search this long is not worth repeating for a few users fewer.
                    break
        if best or len(everyone) <= length:
            break
    return Found(best, None if best else _holds(min(len(everyone), _MOST_USERS), pair))


def _holds(count: int, pair: Pair) -> str:
    return (
        f"it stays in the top {pair.goal.top_k} without any set that was tried, of up to {count:,}"
    )


def _own_score(scores: np.ndarray) -> np.ndarray:
    return scores[..., 0]


def _gap(goal: Goal, scores: np.ndarray) -> np.ndarray:
    margin = np.partition(scores[..., 1:], -goal.top_k)[..., -goal.top_k]
    return goal.gap(scores[..., 0], margin)


def _all_gaps(goal: Goal, scores: np.ndarray) -> np.ndarray:
    """The gap, and some of the lead over each of the K rivals that must all pass the item."""
    rivals = np.partition(scores[..., 1:], -goal.top_k)[..., -goal.top_k :]
    return _gap(goal, scores) + np.maximum(scores[..., :1] - rivals, 0).sum(-1) / 2


def _greedy(effects: UserEffects, aim: Aim, gap: Aim, count: int, best: list[int]) -> list[int]:
    """Take out the most telling user until the goal is met. Then put back all who are spare."""
    # Putting back seldom saves more than a few.
    most = min(count, 2 * len(best)) if best else count
    removed: list[int] = []
    while gap(effects.scores) >= 0:
        if len(removed) == most:
            return []
        scores = effects.if_switched()
        gaps, aims = gap(scores), aim(scores)
        gaps[removed] = aims[removed] = np.inf
        removed.append(int(gaps.argmin() if gaps.min() < 0 else aims.argmin()))
        effects.switch(removed[-1])
    while len(removed) > 1 and (gaps := gap(effects.if_switched()[removed])).min() < 0:
        effects.switch(removed.pop(int(gaps.argmin())))
    return removed
