"""The search for a model that gives each user's exact effect. It fits nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from whyrec.core import Goal
from whyrec.questions.teaching._training import ExactEffects, Found, Teaching, UserEffects
from whyrec.ranking import Pair

# Leaving out a rival can only make the goal harder, and those far down rarely come up.
_SPARE_RIVALS = 20
_SHORTLIST, _MOST_USERS = 400, 3000
_USERS_A_BLOCK = 50_000
# A real refit rounds otherwise, so a set must clear the margin by this share of the score.
_ROUNDING = 1e-5

# From scores whose first column is the item's, to what a greedy step makes smallest.
Aim = Callable[[np.ndarray], np.ndarray]


def search_by_effects(teaching: Teaching, exact: ExactEffects, pair: Pair) -> Found:
    """Among those who chose the item or, only if they are not enough, among all.

    Where an item barely leads, a few users who hold its rivals back can decide it too. But they
    did not teach it, and would hide those who did.
    """
    rivals = pair.ranking.items[: pair.goal.top_k + _SPARE_RIVALS]
    items = np.append(pair.item, rivals[rivals != pair.item])
    effects_of = partial(exact.effects, pair.user.query, items)
    goal = replace(pair.goal, tolerance=pair.goal.tolerance + _ROUNDING * abs(pair.score))
    everyone = teaching.removable(pair.user.id)
    for pool in (teaching.removable(pair.user.id, pair.item), everyone):
        if len(pool) and (users := _fewest(effects_of, pool, goal)):
            return Found(users)
    if not len(everyone):
        return Found([], "no other user has a row to take out")
    tried = min(len(everyone), _MOST_USERS)
    return Found([], f"it is broadly held, and stays without the {tried:,} who matter most")


def _fewest(
    effects_of: Callable[[np.ndarray], UserEffects], pool: np.ndarray, goal: Goal
) -> list[int]:
    """The smallest of a few greedy sets, each from the users who alone do most for its aim."""
    blocks = np.array_split(pool, 1 + len(pool) // _USERS_A_BLOCK)
    alone = np.concatenate([effects_of(block).if_switched() for block in blocks])
    gap, best = partial(_gap, goal), list[int]()

    def search(aim: Aim, length: int) -> list[int]:
        users = pool[np.argsort(aim(alone), kind="stable")[:length]]
        # Putting users back seldom saves more than a few.
        most = min(len(users), 2 * len(best) or length)
        return users[_greedy(effects_of(users), aim, gap, most)].tolist()

    for aim in (_own_score, partial(_all_gaps, goal), gap):
        if (found := search(aim, _SHORTLIST)) and (not best or len(found) < len(best)):
            best = found
    return best if best or len(pool) <= _SHORTLIST else search(_own_score, _MOST_USERS)


def _own_score(scores: np.ndarray) -> np.ndarray:
    return scores[..., 0]


def _gap(goal: Goal, scores: np.ndarray) -> np.ndarray:
    margin = np.partition(scores[..., 1:], -goal.top_k)[..., -goal.top_k]
    return goal.gap(scores[..., 0], margin)


def _all_gaps(goal: Goal, scores: np.ndarray) -> np.ndarray:
    """The gap, and some of the lead over each of the K rivals that must all pass the item."""
    rivals = np.partition(scores[..., 1:], -goal.top_k)[..., -goal.top_k :]
    return _gap(goal, scores) + np.maximum(scores[..., :1] - rivals, 0).sum(-1) / 2


def _greedy(effects: UserEffects, aim: Aim, gap: Aim, most: int) -> list[int]:
    """Take out the most telling user until the goal is met. Then put back all who are spare."""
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
