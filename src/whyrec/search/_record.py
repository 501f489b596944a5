"""The real scores that one search has paid for, and the best plan among them."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from whyrec.core import Edits
from whyrec.search._case import Case
from whyrec.search._steps import Ask, OutOfBudget, Steps

# The numbers of some causes.
Plan = Sequence[int]


class Allowance:
    """The queries that one pair has left."""

    def __init__(self, queries: int) -> None:
        self.left = queries
        # Kept back for a later step.
        self.reserved = 0

    @property
    def room(self) -> int:
        return self.left - self.reserved

    def part(self, queries: int) -> "Allowance":
        """Set these `queries` aside, as an allowance of their own."""
        self.left -= queries
        return Allowance(queries)

    def spend(self, queries: int) -> None:
        if queries > max(self.room, 0):
            raise OutOfBudget
        self.left -= queries


class Trials:
    """Each of the `causes` is one or more edits, and a plan may hold the `most` of them."""

    def __init__(
        self, case: Case, causes: Sequence[Edits], most: int, allowance: Allowance
    ) -> None:
        self.case, self.causes, self.most, self.allowance = case, causes, most, allowance
        self.gaps: dict[frozenset[int], float] = {frozenset(): case.gap}
        self.best: list[int] = []

    def as_edits(self, plan: Iterable[int]) -> Edits:
        return tuple(edit for n in plan for edit in self.causes[n])

    def record(self, plans: Sequence[Plan], gaps: Iterable[float]) -> None:
        """The best plan is the smallest that works, and of those the one that goes farthest."""
        for plan, gap in zip(plans, gaps, strict=True):
            self.gaps[frozenset(plan)] = gap
            if gap < 0 and self.fits(plan) and (not self.best or self._beats(plan, gap)):
                self.best = list(plan)

    def fits(self, plan: Plan) -> bool:
        return 0 < len(plan) <= self.most

    def _beats(self, plan: Plan, gap: float) -> bool:
        if len(plan) != len(self.best):
            return len(plan) < len(self.best)
        return gap < self.gaps[frozenset(self.best)] - self.case.goal.tolerance

    def unknown(self, plans: Iterable[Plan]) -> list[Plan]:
        return list({key: p for p in plans if (key := frozenset(p)) not in self.gaps}.values())

    def measure(self, plans: Sequence[Plan]) -> Steps[np.ndarray]:
        """The plans' real gaps. One that was measured before is free."""
        new = self.unknown(plans)
        if paid := new[: max(self.allowance.room, 0)]:
            self.allowance.spend(len(paid))
            self.record(paid, (yield Ask(gaps=[self.as_edits(plan) for plan in paid])))
        if len(paid) < len(new):
            raise OutOfBudget
        return np.array([self.gaps[frozenset(plan)] for plan in plans])

    def scores(self, plans: Sequence[Plan], columns: np.ndarray | None = None) -> Steps[np.ndarray]:
        """The list's scores, or those `columns` of them, after each plan."""
        self.allowance.spend(len(plans))
        answers = yield Ask(lists=[self.as_edits(plan) for plan in plans], columns=columns)
        self.record(plans, (gap for gap, _ in answers))
        return np.stack([scores for _, scores in answers])

    def first_prefix(self, order: Plan) -> Steps[None]:
        """Make the edits in that order until the goal is met, or the best plan is as small."""
        size = 1
        while size <= (last := len(self.best) - 1 if self.best else self.most):
            sizes = range(size, min(size + 1 + size // 2, last + 1))
            yield from self.measure([order[:n] for n in sizes])
            size = sizes.stop

    def exhaust(self, order: Plan, largest: int = 0) -> Steps[None]:
        """Try every smaller plan, and all up to the `largest`, while the budget can pay for them.

        That proves the best plan smallest, or betters it.
        """
        size = 2
        while size < (len(self.best) or self.most + 1) or size == len(self.best) <= largest:
            if math.comb(len(order), size) > 2 * self.allowance.room:
                return
            plans = self.unknown(filter(self.fits, combinations(order, size)))
            if len(plans) > self.allowance.room:
                return
            yield from self.measure(plans)
            size += 1

    def prune(self, plan: Plan) -> Steps[None]:
        """Take back edits from a plan that works, many at a time, until each one is needed."""
        plan = list(plan)
        while len(plan) > 1:
            gaps = yield from self.measure([plan[:n] + plan[n + 1 :] for n in range(len(plan))])
            spare = [plan[n] for n in np.argsort(gaps, kind="stable") if gaps[n] < 0]
            if not spare:
                return
            count = len(spare)
            while spare:
                dropped = set(spare[:count])
                rest = [edit for edit in plan if edit not in dropped]
                works = bool(rest) and (yield from self.measure([rest]))[0] < 0
                if works or count == 1:
                    plan, spare = rest if works else plan, spare[count:]
                else:
                    count //= 2
