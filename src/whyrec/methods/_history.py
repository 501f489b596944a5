"""`history`: the fewest items whose removal from the history takes the item out of the top K."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from whyrec.causes import with_at_most
from whyrec.core import Edit, Edits, Proposal, history_ids
from whyrec.methods._effects import Effects, watched
from whyrec.methods._left_out import by_own_effect, most_removals, too_small
from whyrec.methods._sufficient import sufficient_items
from whyrec.runtime import Settings
from whyrec.search import (
    BUDGET_SPENT,
    Allowance,
    Batch,
    Case,
    OutOfBudget,
    Plan,
    Steps,
    Trials,
    run_together,
)
from whyrec.wording import plural

_BASE_BUDGET, _BUDGET_AN_ITEM = 300, 6
_CHECKS_A_PLAN, _GUESSES, _ROUNDS = 8, 8, 4
# A why-not of more changes than this is no reason that anyone could act on.
_MOST_CHANGES = 5


class HistorySettings(Settings):
    budget: int | None = Field(None, ge=1, description="Queries a pair")
    alternatives: int = Field(0, ge=0)
    additions: int = Field(30, ge=0)
    prefer: Literal["removals", "additions"] = "removals"

    def budget_for(self, case: Case) -> int:
        return self.budget or _BASE_BUDGET + _BUDGET_AN_ITEM * len(set(case.query.history))


def search(batch: Batch, settings: HistorySettings) -> list[Proposal]:
    able = batch.only([len(case.history_edits) <= settings.budget_for(case) for case in batch])
    searches = [
        _explain(*both, settings) for both in zip(able, able.history_effects(), strict=True)
    ]
    proposals = dict(zip(able, run_together(able, searches), strict=True))
    return [
        proposals.get(case) or Proposal(reason=too_small(settings.budget_for(case), case))
        for case in batch
    ]


def _explain(case: Case, table: np.ndarray, settings: HistorySettings) -> Steps[Proposal]:
    allowance = Allowance(settings.budget_for(case) - len(table))
    if case.goal.kind == "enter":
        return (yield from _why_not(case, table, allowance, settings))
    for_sufficient = allowance.part(min(allowance.left // 3, len(table) + 70))
    removals = _Pool(case.history_edits, table)
    found, _ = yield from _several(case, removals, most_removals(case), allowance, settings)
    ran_out = allowance.left <= 0
    causes = history_ids(found[0]) if found else []
    if not (found or ran_out) and _whole_history_decides(case):
        found = [_strongest_first(case, table)]
    for_sufficient.left += allowance.left
    sufficient = yield from sufficient_items(case, table, causes, for_sufficient)
    if not found:
        return Proposal(reason=BUDGET_SPENT if ran_out else _why_none(case), sufficient=sufficient)
    if len(found[0]) > case.allowed.max_size:
        too_many = f"it takes {len(found[0])} items, more than constraints.max_size. Raise that"
        return Proposal(reason=too_many, sufficient=sufficient)
    return Proposal(found[0], alternatives=tuple(found[1:]), sufficient=sufficient)


def _whole_history_decides(case: Case) -> bool:
    outcome = case._without_history if case._history.whole else None
    return outcome is not None and (outcome.gap < 0 or outcome.all_tie)


def _strongest_first(case: Case, table: np.ndarray) -> Edits:
    whole = case._history.whole
    return tuple(whole[n] for n in by_own_effect(case, table)) or whole


def _why_none(case: Case) -> str:
    if not case._history.whole:
        return "the unlocked items of the history don't decide it. Unlock more in locked_items"
    if case._without_history is None and not case.history_edits:
        return "the history has one item, and the recommender cannot score an empty one"
    return "no removal from the history that was tried lets other items push it out of the top K"


class _Pool(NamedTuple):
    """Edits to choose from. `table` has the list's scores after each of them alone."""

    edits: Sequence[Edit]
    table: np.ndarray


def _why_not(
    case: Case, table: np.ndarray, allowance: Allowance, settings: HistorySettings
) -> Steps[Proposal]:
    """Removals alone, additions alone, then both. Each search must beat those before it."""
    removals, most = _Pool(case.history_edits, table), min(_MOST_CHANGES, case.allowed.max_size)
    if any(gap < 0 for gap in case._evidence.gaps.values()):
        pools = [removals]
    else:
        additions = yield from _additions(case, allowance, settings)
        pools = [additions, removals] if settings.prefer == "additions" else [removals, additions]
        pools = [pool for pool in pools if len(pool.edits)]
        if len(pools) == 2:
            both = [*removals.edits, *additions.edits], np.vstack([table, additions.table])
            pools.append(_Pool(*both))
    found: list[Edits] = []
    nearest: tuple[float, Edits] = case.gap, ()
    for n, pool in enumerate(pools):
        share = allowance.part(allowance.left // (len(pools) - n))
        sets, closest = yield from _several(case, pool, most, share, settings)
        allowance.left += share.left
        found, nearest = sets or found, min(nearest, closest, key=itemgetter(0))
        most = len(found[0]) - 1 if found else most
    if found:
        return Proposal(found[0], alternatives=tuple(found[1:]))
    none = f"no change of up to {plural(most, 'item')} in the history was found that brings it in"
    return Proposal(reason=none if allowance.left > 0 else BUDGET_SPENT, nearest=nearest[1])


def _additions(case: Case, allowance: Allowance, settings: HistorySettings) -> Steps[_Pool]:
    count = min(settings.additions, allowance.room // 6)
    if count < 1 or not (edits := case.history_additions(count)):
        return _Pool([], np.zeros(0))
    allowance.spend(1)
    singles = Trials(case, list(zip(edits)), len(edits), allowance)
    return _Pool(edits, (yield from singles.scores([[n] for n in range(len(edits))])))


class _HistoryTrials(Trials):
    def as_edits(self, plan: Iterable[int]) -> Edits:
        """A plan is a set, so its additions always come in one order: the likeliest goes last."""
        removals = [n for n in plan if self.causes[n][0].before]
        return super().as_edits([*removals, *sorted(set(plan) - set(removals), reverse=True)])

    def fits(self, plan: Plan) -> bool:
        removed = sum(1 for n in plan if self.causes[n][0].before)
        return super().fits(plan) and (not removed or removed < len(self.case._history.item_ids))

    def closest(self) -> tuple[float, Edits]:
        """The least gap that was measured, and its edits. Of equals, the fewest."""
        allowed = ((gap, sorted(plan)) for plan, gap in self.gaps.items() if self.fits([*plan]))
        gap, plan = min(allowed, key=lambda one: (one[0], len(one[1])), default=(math.inf, []))
        return gap, self.as_edits(plan)


def _several(
    case: Case, pool: _Pool, most: int, allowance: Allowance, settings: HistorySettings
) -> Steps[tuple[list[Edits], tuple[float, Edits]]]:
    """Sets of at most `most` edits that work, smallest first, and the closest set of all."""
    found: list[Edits] = []
    (edits, table), budget, closest = pool, allowance.left, (math.inf, Edits())
    while len(edits) and most and len(found) <= settings.alternatives:
        # Each alternative has a budget of its own.
        own = Allowance(budget) if found else allowance
        trials = _HistoryTrials(case, list(zip(edits)), min(len(edits), most), own)
        order = by_own_effect(case, table)
        yield from _Search(trials, table, order).run()
        if not trials.best:
            closest = trials.closest()
            break
        best = sorted(trials.best, key=order.index)
        found.append(trials.as_edits(best))
        # Without its strongest edit, the next set is neither this one nor a superset.
        if len(found) <= settings.alternatives:
            edits, table = [*edits[: best[0]], *edits[best[0] + 1 :]], np.delete(table, best[0], 0)
    return sorted(found, key=len), closest


class _Search:
    def __init__(self, trials: Trials, table: np.ndarray, order: list[int]) -> None:
        self.trials, self.table, self.order = trials, table, order
        self.case, self.allowance = trials.case, trials.allowance
        self.goal, self.at = trials.case.goal, trials.case.rank - 1

    def run(self) -> Steps[None]:
        trials, order = self.trials, self.order
        gaps = self.case._evidence.gaps
        trials.record([[n] for n in order], (gaps[frozenset(trials.causes[n])] for n in order))
        if trials.best or trials.most < 2:
            return
        scores = self.case.list_scores
        self.columns = watched(self.goal, self.at, scores, self.table)
        self.effects = Effects.measured(
            self.goal, scores[self.columns], self.table[:, self.columns], []
        )
        # The baseline's answer is kept if it is smaller, so its queries are set aside first.
        self.allowance.reserved = trials.most
        with suppress(OutOfBudget):
            reached = yield from self._follow(self.effects.plan(trials.most))
            while not (trials.best or self.case.is_additive) and reached:
                yield from self._measure_effects(reached)
                further = yield from self._follow(self.effects.extended(reached, trials.most))
                reached = further if len(further) > len(reached) else []
        self.allowance.reserved = 0
        with suppress(OutOfBudget):
            yield from trials.first_prefix(order)
            if not trials.best:
                yield from self._keep_one()
            yield from trials.prune(trials.best)
            if self.case.is_additive and self.goal.kind == "leave":
                if (yield from self._solve()):
                    return
            elif len(trials.best) > 2:
                yield from self._improve()
            yield from trials.exhaust(order)

    def _follow(self, plan: list[int]) -> Steps[list[int]]:
        """Score the plan for real, and extend it while it falls short. Gives the last plan."""
        for check in range(_CHECKS_A_PLAN):
            if not self.trials.unknown([plan]):
                break
            (scores,) = yield from self.trials.scores([plan], self.columns)
            if self.trials.gaps[frozenset(plan)] < 0:
                break
            # Effects that keep falling short are trusted less each time.
            effects = replace(self.effects, moves=self.effects.moves / 1.5**check)
            effects = effects.corrected(plan, self.goal.gap(scores[0], scores[1:]))
            longer = effects.extended(plan, (len(self.trials.best) or self.trials.most + 1) - 1)
            if check + 1 < _CHECKS_A_PLAN:
                plan = longer
        return plan

    def _measure_effects(self, made: list[int]) -> Steps[None]:
        """Make or take back each edit, from the history that `made` leaves."""
        count, most, is_made = len(self.table), self.trials.most, set(made)
        if count + 1 > self.allowance.room:
            raise OutOfBudget
        (scores,) = yield from self.trials.scores([made])
        rivals = np.union1d(self.columns[1:], watched(self.goal, self.at, scores, None)[1:])
        self.columns = np.append(self.at, rivals)
        free = [n for n in range(count) if n in is_made or len(made) < most]
        plans = [[m for m in made if m != n] if n in is_made else [*made, n] for n in free]
        toggled = np.tile(scores[self.columns], (count, 1))
        toggled[free] = yield from self.trials.scores(plans, self.columns)
        self.effects = Effects.measured(self.goal, scores[self.columns], toggled, made)

    def _keep_one(self) -> Steps[None]:
        """Make all edits but one. This finds items that cover for each other."""
        order = self.order
        if len(order) - 1 > self.trials.most:
            return
        for start in range(len(order), 0, -_GUESSES):
            spared = range(max(0, start - _GUESSES), start)
            yield from self.trials.measure([order[:n] + order[n + 1 :] for n in spared])
            if self.trials.best:
                return

    def _solve(self) -> Steps[bool]:
        """Whether the best plan is known to be the smallest, where effects add up."""
        while len(self.trials.best) > 2:
            size = len(self.trials.best) - 1
            verdict = with_at_most(size, self.case.list_scores, self.table, self.at, self.goal)
            if not verdict.example or (yield from self.trials.measure([verdict.example]))[0] >= 0:
                return verdict.impossible
            yield from self.trials.prune(self.trials.best)
        return True

    def _improve(self) -> Steps[None]:
        """Effects change with the history, so measure them at the best plan, and plan again."""
        trials = self.trials
        for _ in range(_ROUNDS):
            size = len(trials.best)
            if size < 3 or len(self.table) + size + 2 * _GUESSES > self.allowance.room:
                break
            yield from self._measure_effects(trials.best)
            if len(plan := self.effects.plan(size)) < size:
                yield from self._follow(plan)
            yield from self._guess_smaller()
            if len(trials.best) == size:
                return
        yield from self._guess_smaller()

    def _guess_smaller(self) -> Steps[None]:
        trials, size = self.trials, math.inf
        while 2 < len(trials.best) < size:
            size = len(trials.best)
            yield from trials.measure(self.effects.one_fewer(trials.best, _GUESSES))
        yield from trials.prune(trials.best)
