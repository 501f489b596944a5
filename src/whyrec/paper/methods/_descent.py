"""The gradient descent that the paper's relaxed methods share, for a batch of pairs at once."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from whyrec.ranking import padded
from whyrec.runtime import Settings, batched_dots, matmul
from whyrec.search import Case

STALLED = (
    "the descent met no allowed edits that cross the margin;"
    " try a higher hinge_weight, or a higher max_size if you set one"
)


class DescentSettings(Settings):
    alpha: float = Field(0.2, ge=0)
    hinge_weight: float = Field(100, gt=0)
    hinge_on: Literal["logit", "score"] = "score"
    learning_rate: float = Field(0.01, gt=0)
    steps: int = Field(1000, ge=1)
    patience: int = Field(100, ge=0)


def hinge(score: Any, margin: Any, alpha: float, weight: float) -> Any:
    """The term that Eq. 3 and Eq. 7 share: lambda max(0, alpha + score - margin)."""
    return weight * np.maximum(0, alpha + score - margin)


def random_shares(cases: Sequence[Case], counts: Sequence[int]) -> np.ndarray:
    """For each pair, that many seeded draws from 0 to 1: how much of each edit it starts with."""
    return padded([case.rng.random(count) for case, count in zip(cases, counts, strict=True)])


class Relaxation:
    """A method's parameters for a batch. Every array attribute has a row a pair."""

    # The discrete edits are scored only once the relaxed item has at most this share of its
    # way to the margin left.
    look_within = np.inf

    def position(self) -> np.ndarray:
        """The relaxed, projected items."""
        raise NotImplementedError

    def descend(self, gradient: np.ndarray) -> None:
        """One step, given the hinge term's gradient at `position`."""
        raise NotImplementedError

    def choice(self) -> np.ndarray:
        """The discrete edits that the parameters stand for: a column a slot, 0 for no edit."""
        raise NotImplementedError

    def place(self, rows: np.ndarray, choice: np.ndarray) -> np.ndarray:
        """The projected items of some rows, with their discrete edits made."""
        raise NotImplementedError

    def travel(self) -> np.ndarray:
        """How far each slot is from where it started, in units where 1 is a whole edit."""
        raise NotImplementedError

    def keep(self, rows: np.ndarray) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, value[rows])


def descend(
    cases: Sequence[Case],
    relaxation: Relaxation,
    settings: DescentSettings,
    max_sizes: Sequence[int],
) -> tuple[list[np.ndarray | None], np.ndarray]:
    """The smallest choice met at any step that crosses the margin, and the scores spent, by pair.

    With `patience`, a pair stops once it has one edit, which cannot be beaten, or once for that
    many steps it has found nothing smaller and no slot has gone further than before.
    """
    head = cases[0].vectors.differentiable_head
    states, margin, goal = batch_arrays(cases)
    hinge_on_logit = settings.hinge_on == "logit"
    margin = margin if hinge_on_logit else head.to_probability(margin)
    limit = np.array(max_sizes) + 1
    best: list[np.ndarray | None] = [None] * len(cases)
    calls = np.zeros(len(cases), int)

    live = np.arange(len(cases))
    running = np.ones(len(cases), bool)
    idle = np.zeros(len(cases), int)
    previous, furthest = np.zeros_like(relaxation.choice()), relaxation.travel()
    near = goal + relaxation.look_within * (
        np.array([case.vectors.logit for case in cases]) - goal + 1e-9
    )
    logits, gradient = head.logits_and_gradient(states, relaxation.position())
    for _ in range(settings.steps):
        score, slope = (
            (logits, 1.0)
            if hinge_on_logit
            else (head.to_probability(logits), head.probability_slope(logits))
        )
        active = hinge(score, margin, settings.alpha, settings.hinge_weight) > 0
        gradient *= (active * slope * settings.hinge_weight).astype(np.float32)[:, None]
        relaxation.descend(gradient)
        logits, gradient = head.logits_and_gradient(states, relaxation.position())

        choice = relaxation.choice()
        sizes = np.count_nonzero(choice, axis=1)
        worth = running & (sizes > 0) & (sizes < limit) & (choice != previous).any(1)
        worth &= logits < near[live]
        previous = choice
        calls[live] += running.astype(int) + worth
        idle += 1
        if len(rows := np.flatnonzero(worth)):
            crossed = head.logits(states[rows], relaxation.place(rows, choice[rows])) < goal[rows]
            for row in rows[crossed]:
                best[live[row]], limit[row], idle[row] = choice[row].copy(), sizes[row], 0
        if not settings.patience:
            continue

        travel = relaxation.travel()
        further = travel > furthest + 0.02
        furthest = np.where(further, travel, furthest)
        idle[further.any(1)] = 0
        running &= (limit > 1) & (idle < settings.patience)
        if not running.any():
            break
        if running.mean() < 0.85:
            rows = np.flatnonzero(running)
            relaxation.keep(rows)
            logits, gradient = logits[rows], gradient[rows]
            live, running, idle, previous, furthest, states, goal, margin, limit = (
                array[rows]
                for array in (live, running, idle, previous, furthest, states, goal, margin, limit)
            )
    return best, calls


def batch_arrays(cases: Sequence[Case]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each case: the user's state, the margin, and the logit under which the item has left."""
    margins = np.array([case.vectors.margin for case in cases])
    tolerances = np.array([case.goal.tolerance for case in cases])
    return np.stack([case.vectors.state for case in cases]), margins, margins - tolerances


def combine(shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each pair, its rows summed in the given shares."""
    return matmul(shares[:, None, :], rows)[:, 0]


def along(rows: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """For each pair, the gradient along each of its rows."""
    return batched_dots(rows, gradient)
