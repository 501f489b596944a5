"""For a recommender whose history effects add up: whether so few removals can work at all."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from whyrec.core import Goal, as_finite, importing
from whyrec.methods import best_leads

# An integer program past these sizes takes seconds. A count of nodes, unlike a time limit, gives
# the same answer on every machine.
_MAX_RIVALS, _MAX_CELLS, _MAX_NODES = 24, 4000, 100


class Verdict(NamedTuple):
    """Neither field is set where the question is too large to settle."""

    impossible: bool = False
    example: tuple[int, ...] = ()


def rounding_of(scores: np.ndarray, at: int, goal: Goal) -> float:
    """The most by which one measured effect may be off."""
    top = np.abs(scores[: max(at, goal.top_k) + 1])
    return goal.tolerance + 8 * float(np.finfo(scores.dtype).eps * top[np.isfinite(top)].max())


def with_at_most(size: int, scores: np.ndarray, table: np.ndarray, at: int, goal: Goal) -> Verdict:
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
        return Verdict(impossible=True)
    gaps, moves = gaps[in_reach], moves[:, in_reach]
    useful = np.flatnonzero((moves > 0).any(1))
    if len(gaps) > _MAX_RIVALS or len(useful) * len(gaps) > _MAX_CELLS or not len(useful):
        return Verdict()
    problem = np.vstack([gaps, moves[useful]])
    verdict = _solve(problem.tobytes(), len(gaps), goal.top_k, size)
    return Verdict(verdict.impossible, tuple(useful[list(verdict.example)].tolist()))


# The search and then the verifier ask the same question.
@lru_cache(maxsize=512)
def _solve(problem: bytes, rivals: int, top_k: int, size: int) -> Verdict:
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
        return Verdict(impossible=result.status == 2)
    return Verdict(example=tuple(np.flatnonzero(result.x[is_removal] > 0.5).tolist()))
