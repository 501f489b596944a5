"""For a recommender whose history effects add up: whether so few removals can work at all."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from whyrec.core import Goal, as_finite, importing
from whyrec.ranking import Outcome

# An integer program past these sizes takes seconds. A count of nodes, unlike a time limit, gives
# the same answer on every machine.
_MAX_RIVALS, _MAX_CELLS, _MAX_NODES = 24, 4000, 100


class Bound(NamedTuple):
    """Neither field is set where the question is too large to settle."""

    impossible: bool = False
    example: tuple[int, ...] = ()


def rounding_of(scores: np.ndarray, at: int, goal: Goal) -> float:
    """The most by which one measured effect may be off."""
    top = np.abs(scores[: max(at, goal.top_k) + 1])
    return goal.tolerance + 8 * float(np.finfo(scores.dtype).eps * top[np.isfinite(top)].max())


def with_at_most(size: int, scores: np.ndarray, table: np.ndarray, at: int, goal: Goal) -> Bound:
    """Whether `size` removals can put K rivals ahead of candidate `at`.

    `table` has the list's `scores` after each removal alone. Rounding counts in favour of a set.
    """
    slack = (size + 1) * rounding_of(scores, at, goal)
    behind = as_finite(scores[at]) - as_finite(scores)
    # Most rivals stay behind even if every removal were as good as their best.
    hopeful = size * np.maximum(behind + best_leads(table, at), 0) + slack >= behind
    rivals = np.setdiff1d(np.flatnonzero(hopeful), [at])
    moves = behind[rivals] - (as_finite(table[:, at, None]) - as_finite(table[:, rivals]))
    gaps = behind[rivals] - slack
    in_reach = np.sort(np.maximum(moves, 0), axis=0)[-size:].sum(0) >= gaps
    if in_reach.sum() < goal.top_k:
        return Bound(impossible=True)
    gaps, moves = gaps[in_reach], moves[:, in_reach]
    useful = np.flatnonzero((moves > 0).any(1))
    if len(gaps) > _MAX_RIVALS or len(useful) * len(gaps) > _MAX_CELLS or not len(useful):
        return Bound()
    problem = np.vstack([gaps, moves[useful]])
    bound = _solve(problem.tobytes(), len(gaps), goal.top_k, size)
    return Bound(bound.impossible, tuple(useful[list(bound.example)].tolist()))


# The search and then the verifier ask the same question.
@lru_cache(maxsize=512)
def _solve(problem: bytes, rivals: int, top_k: int, size: int) -> Bound:
    """A variable for each removal, and one for each rival that must end up ahead."""
    with importing:
        from scipy.optimize import LinearConstraint, milp

    rows = np.frombuffer(problem).reshape(-1, rivals)
    rows = rows / np.maximum(np.abs(rows).max(0), 1e-100)
    gaps, moves = rows[0], rows[1:]
    worst = np.minimum(np.sort(np.minimum(moves, 0), axis=0)[:size].sum(0), gaps)
    is_removal = np.arange(len(moves) + rivals) < len(moves)
    result = milp(
        np.zeros(len(is_removal)),
        integrality=np.ones(len(is_removal)),
        bounds=(0, 1),
        constraints=[
            LinearConstraint(np.hstack([moves.T, np.diag(worst - gaps)]), worst),
            LinearConstraint(is_removal, ub=size),
            LinearConstraint(~is_removal, top_k),
        ],
        options={"node_limit": _MAX_NODES},
    )
    if result.x is None:
        return Bound(impossible=result.status == 2)
    return Bound(example=tuple(np.flatnonzero(result.x[is_removal] > 0.5).tolist()))


def best_leads(table: np.ndarray, at: int) -> np.ndarray:
    """For each candidate, its greatest lead over candidate `at` in any row of `table`."""
    blocks = np.array_split(table, 1 + table.size // 2**20)
    with np.errstate(invalid="ignore"):
        leads = [np.fmax.reduce(block - block[:, at, None]) for block in blocks if len(block)]
    # Two masked scores tie.
    return np.nan_to_num(np.fmax.reduce(leads).astype(float), posinf=1e100, neginf=-1e100)


def is_at_bound(table: np.ndarray, rows: Sequence[int], outcome: Outcome) -> bool:
    """Whether single effects rule out fewer removals than the `rows` that gave the `outcome`."""
    pair = outcome.pair
    scores, at = pair.ranking.scores, pair.rank - 1
    # That effects add up is not taken on trust: the answer's own scores must bear it out.
    summed = as_finite(scores) + (as_finite(table[rows]) - as_finite(scores)).sum(0)
    errors = np.abs(summed - as_finite(outcome.scores))
    limit = (len(rows) + 1) * rounding_of(scores, at, pair.goal)
    if (errors > limit + 1e-6 * np.abs(summed)).any():
        return False
    return with_at_most(len(rows) - 1, scores, table, at, pair.goal).impossible
