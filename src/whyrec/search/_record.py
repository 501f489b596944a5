"""The real scores that one search has paid for, and the best plan among them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np

from whyrec.core import Edits
from whyrec.search._case import Case
from whyrec.search._steps import Ask, OutOfBudget, Steps

# What a plan is made of: a cause's number, or an edit.
C = TypeVar("C", bound=Hashable)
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


class Record(ABC, Generic[C]):
    """A plan is a set of causes to take away together. No plan is paid for twice."""

    def __init__(self, case: Case, allowance: Allowance) -> None:
        self.case, self.allowance = case, allowance
        self.gaps: dict[frozenset[C], float] = {frozenset(): case.gap}
        self.best: list[C] = []

    @abstractmethod
    def as_edits(self, plan: Iterable[C]) -> Edits: ...

    @abstractmethod
    def fits(self, plan: Sequence[C]) -> bool:
        """Whether the plan may be an answer."""

    def beats_best(self, plan: Sequence[C]) -> bool:
        """The best plan is the smallest that works, and of those the one that goes farthest."""
        if len(plan) != len(self.best):
            return len(plan) < len(self.best)
        return self.effect(plan) < self.effect(self.best) - self.case.goal.tolerance

    @property
    def room(self) -> int:
        return self.allowance.room

    def knows(self, plan: Iterable[C]) -> bool:
        return frozenset(plan) in self.gaps

    def unknown(self, plans: Iterable[Sequence[C]]) -> list[Sequence[C]]:
        return list({key: p for p in plans if (key := frozenset(p)) not in self.gaps}.values())

    def effect(self, plan: Iterable[C]) -> float:
        """How far the plan moves the gap; 0 if it has not been measured."""
        start = self.gaps[frozenset()]
        return self.gaps.get(frozenset(plan), start) - start

    def record(self, plans: Sequence[Sequence[C]], gaps: Iterable[float]) -> None:
        self.gaps.update(zip(map(frozenset, plans), gaps, strict=True))
        self._consider(plans)

    def _consider(self, plans: Iterable[Sequence[C]]) -> None:
        for plan in plans:
            works = self.gaps.get(frozenset(plan), 0) < 0 and self.fits(plan)
            if works and (not self.best or self.beats_best(plan)):
                self.best = list(plan)

    def measure(self, plans: Sequence[Sequence[C]]) -> Steps[np.ndarray]:
        """The plans' real gaps. One that was measured before is free."""
        new = self.unknown(plans)
        if paid := new[: max(self.room, 0)]:
            self.allowance.spend(len(paid))
            gaps = yield Ask(gaps=[self.as_edits(plan) for plan in paid])
            self.gaps.update(zip(map(frozenset, paid), gaps, strict=True))
        self._consider(plans)
        if len(paid) < len(new):
            raise OutOfBudget
        return np.array([self.gaps[frozenset(plan)] for plan in plans])

    def exhaust(self, causes: Sequence[C], largest: int, reserve: int = 0) -> Steps[None]:
        """Try every plan of two up to `largest` causes, while the budget can pay for a whole size.

        Once one works, only smaller ones are tried, which proves it smallest or betters it. If
        `largest` is the best plan's own size, its equals are tried too.
        """
        tries_equals = largest == len(self.best)
        for size in range(2, largest + 1):
            is_settled = self.best and size >= len(self.best) + tries_equals
            if is_settled or math.comb(len(causes), size) > 4 * self.room:
                return
            plans = self.unknown(filter(self.fits, combinations(causes, size)))
            if len(plans) > self.room - reserve:
                return
            yield from self.measure(plans)

    def prune(self, plan: Sequence[C]) -> Steps[None]:
        """Take back causes from a plan that works, many at a time, until each one is needed."""
        plan = list(plan)
        while len(plan) > 1:
            gaps = yield from self.measure([plan[:n] + plan[n + 1 :] for n in range(len(plan))])
            spare = [plan[n] for n in np.argsort(gaps, kind="stable") if gaps[n] < 0]
            if not spare:
                return
            count = len(spare)
            while spare:
                dropped = set(spare[:count])
                rest = [cause for cause in plan if cause not in dropped]
                works = bool(rest) and (yield from self.measure([rest]))[0] < 0
                if works or count == 1:
                    plan, spare = rest if works else plan, spare[count:]
                else:
                    count //= 2

    def shrink(self, plan: Sequence[C]) -> Steps[None]:
        """Drop halves of a plan that works, then quarters, and so on, the least helpful first."""
        kept = sorted(plan, key=lambda cause: -self.effect([cause]))
        length = len(kept)
        while length > 1:
            length, start = -(-length // 2), 0
            while start < len(kept):
                rest = [*kept[:start], *kept[start + length :]]
                if rest and (yield from self.measure([rest]))[0] < 0:
                    kept = rest
                else:
                    start += length


class CauseRecord(Record[int]):
    """Each of the `causes` is one or more edits, and a plan may hold the `most` of them."""

    def __init__(
        self, case: Case, causes: Sequence[Edits], most: int, allowance: Allowance
    ) -> None:
        super().__init__(case, allowance)
        self.causes, self.most = causes, most

    def as_edits(self, plan: Iterable[int]) -> Edits:
        return tuple(edit for n in plan for edit in self.causes[n])

    def fits(self, plan: Plan) -> bool:
        return 0 < len(plan) <= self.most

    def smaller_than_best(self) -> int:
        """The most causes that a better plan could hold."""
        return len(self.best) - 1 if self.best else self.most

    def scores(self, plans: Sequence[Plan], columns: np.ndarray | None = None) -> Steps[np.ndarray]:
        """The list's scores, or those `columns` of them, after each plan."""
        self.allowance.spend(len(plans))
        answers = yield Ask(lists=[self.as_edits(plan) for plan in plans], columns=columns)
        self.record(plans, (gap for gap, _ in answers))
        return np.stack([scores for _, scores in answers])

    def first_prefix(self, order: Plan) -> Steps[None]:
        """Make the edits in that order until the goal is met, or the best plan is as small."""
        size = 1
        while size <= (last := min(self.smaller_than_best(), len(order))):
            sizes = range(size, min(size + 1 + size // 2, last + 1))
            yield from self.measure([order[:n] for n in sizes])
            size = sizes.stop
