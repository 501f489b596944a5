"""The fewest edits from a pool of removals and additions, planned on their single effects."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyrec.causes import with_at_most
from whyrec.core import Edit, Edits
from whyrec.methods._settings import HistorySettings
from whyrec.methods.history._effects import Effects, watched
from whyrec.methods.history._left_out import by_own_effect
from whyrec.search import Allowance, Case, CauseRecord, OutOfBudget, Plan, Steps

_CHECKS_A_PLAN, _GUESSES, _ROUNDS = 8, 8, 4


class Pool(NamedTuple):
    """Edits to choose from. `table` has the list's scores after each of them alone."""

    edits: Sequence[Edit]
    table: np.ndarray


def gap_alone(case: Case, edit: Edit) -> float:
    """Every edit of a pool has been tried alone."""
    gap = case.known_gap([edit])
    assert gap is not None
    return gap


class HistoryRecord(CauseRecord):
    @cached_property
    def _item_count(self) -> int:
        return len(set(self.case.query.history))

    def as_edits(self, plan: Iterable[int]) -> Edits:
        """A plan is a set, so its additions always come in one order: the likeliest goes last."""
        removals = [n for n in plan if self.causes[n][0].before]
        return super().as_edits([*removals, *sorted(set(plan) - set(removals), reverse=True)])

    def fits(self, plan: Plan) -> bool:
        removed = sum(1 for n in plan if self.causes[n][0].before)
        return super().fits(plan) and (not removed or removed < self._item_count)

    def closest(self) -> tuple[float, Edits]:
        """The least gap that was measured, and its edits. Of equals, the fewest."""
        allowed = ((gap, sorted(plan)) for plan, gap in self.gaps.items() if self.fits([*plan]))
        gap, plan = min(allowed, key=lambda one: (one[0], len(one[1])), default=(math.inf, []))
        return gap, self.as_edits(plan)


def fewest_of(
    case: Case, pool: Pool, most: int, allowance: Allowance, settings: HistorySettings
) -> Steps[tuple[list[Edits], tuple[float, Edits]]]:
    """Sets of at most `most` edits that work, smallest first, and the closest set of all."""
    found: list[Edits] = []
    (edits, table), budget, closest = pool, allowance.left, (math.inf, Edits())
    while len(edits) and most and len(found) <= settings.alternatives:
        # Each alternative has a budget of its own.
        own = Allowance(budget) if found else allowance
        record = HistoryRecord(case, list(zip(edits)), min(len(edits), most), own)
        order = by_own_effect(case, table)
        yield from _Search(record, table, order).run()
        if not record.best:
            closest = record.closest()
            break
        best = sorted(record.best, key=order.index)
        found.append(record.as_edits(best))
        # Without its strongest edit, the next set is neither this one nor a superset.
        if len(found) <= settings.alternatives:
            edits, table = [*edits[: best[0]], *edits[best[0] + 1 :]], np.delete(table, best[0], 0)
    return sorted(found, key=len), closest


class _Search:
    def __init__(self, record: CauseRecord, table: np.ndarray, order: list[int]) -> None:
        self.record, self.table, self.order = record, table, order
        self.case, self.allowance = record.case, record.allowance
        self.goal, self.at = record.case.goal, record.case.rank - 1

    def run(self) -> Steps[None]:
        record, order = self.record, self.order
        gaps = (gap_alone(self.case, *record.causes[n]) for n in order)
        record.record([[n] for n in order], gaps)
        if record.best or record.most < 2:
            return
        scores = self.case.list_scores
        self.columns = watched(self.goal, self.at, scores, self.table)
        self.effects = Effects.measured(
            self.goal, scores[self.columns], self.table[:, self.columns], []
        )
        # The baseline's answer is kept if it is smaller, so its queries are set aside first.
        self.allowance.reserved = record.most
        with suppress(OutOfBudget):
            reached = yield from self._follow(self.effects.plan(record.most))
            while not (record.best or self.case.is_additive) and reached:
                yield from self._measure_effects(reached)
                further = yield from self._follow(self.effects.extended(reached, record.most))
                reached = further if len(further) > len(reached) else []
        self.allowance.reserved = 0
        with suppress(OutOfBudget):
            yield from record.first_prefix(order)
            if not record.best:
                yield from self._keep_one()
            yield from record.prune(record.best)
            if self.case.is_additive and self.goal.kind == "leave":
                if (yield from self._solve()):
                    return
            elif len(record.best) > 2:
                yield from self._improve()
            yield from record.exhaust(order, record.smaller_than_best())

    def _follow(self, plan: list[int]) -> Steps[list[int]]:
        """Score the plan for real, and extend it while it falls short. Gives the last plan."""
        for check in range(_CHECKS_A_PLAN):
            if not self.record.unknown([plan]):
                break
            (scores,) = yield from self.record.scores([plan], self.columns)
            if self.record.gaps[frozenset(plan)] < 0:
                break
            # Effects that keep falling short are trusted less each time.
            effects = replace(self.effects, moves=self.effects.moves / 1.5**check)
            effects = effects.corrected(plan, self.goal.gap(scores[0], scores[1:]))
            longer = effects.extended(plan, self.record.smaller_than_best())
            if check + 1 < _CHECKS_A_PLAN:
                plan = longer
        return plan

    def _measure_effects(self, made: list[int]) -> Steps[None]:
        """Make or take back each edit, from the history that `made` leaves."""
        count, most, is_made = len(self.table), self.record.most, set(made)
        if count + 1 > self.allowance.room:
            raise OutOfBudget
        (scores,) = yield from self.record.scores([made])
        rivals = np.union1d(self.columns[1:], watched(self.goal, self.at, scores, None)[1:])
        self.columns = np.append(self.at, rivals)
        free = [n for n in range(count) if n in is_made or len(made) < most]
        plans = [[m for m in made if m != n] if n in is_made else [*made, n] for n in free]
        toggled = np.tile(scores[self.columns], (count, 1))
        toggled[free] = yield from self.record.scores(plans, self.columns)
        self.effects = Effects.measured(self.goal, scores[self.columns], toggled, made)

    def _keep_one(self) -> Steps[None]:
        """Make all edits but one. This finds items that cover for each other."""
        order = self.order
        if len(order) - 1 > self.record.most:
            return
        for start in range(len(order), 0, -_GUESSES):
            spared = range(max(0, start - _GUESSES), start)
            yield from self.record.measure([order[:n] + order[n + 1 :] for n in spared])
            if self.record.best:
                return

    def _solve(self) -> Steps[bool]:
        """Whether the best plan is known to be the smallest, where effects add up."""
        while len(self.record.best) > 2:
            size = len(self.record.best) - 1
            bound = with_at_most(size, self.case.list_scores, self.table, self.at, self.goal)
            if not bound.example or (yield from self.record.measure([bound.example]))[0] >= 0:
                return bound.impossible
            yield from self.record.prune(self.record.best)
        return True

    def _improve(self) -> Steps[None]:
        """Effects change with the history, so measure them at the best plan, and plan again."""
        record = self.record
        for _ in range(_ROUNDS):
            size = len(record.best)
            if size < 3 or len(self.table) + size + 2 * _GUESSES > self.allowance.room:
                break
            yield from self._measure_effects(record.best)
            if len(plan := self.effects.plan(size)) < size:
                yield from self._follow(plan)
            yield from self._guess_smaller()
            if len(record.best) == size:
                return
        yield from self._guess_smaller()

    def _guess_smaller(self) -> Steps[None]:
        record, size = self.record, math.inf
        while 2 < len(record.best) < size:
            size = len(record.best)
            yield from record.measure(self.effects.one_fewer(record.best, _GUESSES))
        yield from record.prune(record.best)
