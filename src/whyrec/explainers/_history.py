"""`history`: the fewest items whose removal from the history takes the item out of the top K."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from whyrec.core import Edit, Edits, Proposal
from whyrec.explainers._batch import Batch
from whyrec.explainers._bounds import with_at_most
from whyrec.explainers._case import Case
from whyrec.explainers._effects import Effects, watched
from whyrec.explainers._left_out import by_own_effect, most_removals, too_small
from whyrec.explainers._plans import Allowance, Trials
from whyrec.explainers._steps import BUDGET_SPENT, OutOfBudget, Steps, run_together
from whyrec.explainers._sufficient import sufficient_items
from whyrec.runtime import Settings

_BASE_BUDGET, _BUDGET_AN_ITEM = 300, 6
_CHECKS_A_PLAN, _GUESSES, _ROUNDS = 8, 8, 4


class HistorySettings(Settings):
    budget: int | None = Field(None, ge=1, description="Queries a pair")
    alternatives: int = Field(0, ge=0)
    additions: int = Field(30, ge=0)
    prefer: Literal["removals", "additions"] = "removals"

    def budget_for(self, case: Case) -> int:
        return self.budget or _BASE_BUDGET + _BUDGET_AN_ITEM * len(case.query.history)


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
    allowance, sufficient = Allowance(settings.budget_for(case) - len(table)), tuple[str, ...]()
    # A share is kept for the sufficient set, or for a why-not's additions.
    share = min(allowance.left // 3, len(table) + 70 if case.goal.kind == "leave" else math.inf)
    rest = Allowance(int(share))
    allowance.left -= rest.left
    removals = _several(case, case.history_edits, table, allowance, settings.alternatives)
    if case.goal.kind == "leave":
        found = yield from removals
        rest.left += allowance.left
        order = [case.history_edits[n].before or "" for n in by_own_effect(case, table)]
        sufficient = yield from sufficient_items(case, order, rest)
    elif (
        settings.prefer == "additions" and not (case.goal.list_gaps(table, case.rank - 1) < 0).any()
    ):
        found = (yield from _additions(case, rest, settings)) or (yield from removals)
    else:
        found = yield from removals
        if not found or len(found[0]) > case.allowed.max_size:
            found = (yield from _additions(case, rest, settings)) or found
    ran_out = allowance.left <= 0
    if not found:
        return Proposal(reason=BUDGET_SPENT if ran_out else _why_none(case), sufficient=sufficient)
    if len(found[0]) > case.allowed.max_size:
        too_many = f"it takes {len(found[0])} items, more than constraints.max_size. Raise that"
        return Proposal(reason=too_many, sufficient=sufficient)
    return Proposal(found[0], alternatives=tuple(found[1:]), sufficient=sufficient)


def _why_none(case: Case) -> str:
    if case.goal.kind == "enter":
        return "no removal from the history, nor any addition that was tried, brings it in"
    if len(case.history_edits) < len(case.query.history):
        return "the unlocked items of the history don't decide it. Unlock more in locked_items"
    return "it stays in the top K with every part of the history that was tried, even single items"


def _additions(case: Case, allowance: Allowance, settings: HistorySettings) -> Steps[list[Edits]]:
    count = min(settings.additions, allowance.room // 2)
    if count < 1 or not (edits := case.history_additions(count)):
        return []
    allowance.spend(1)
    singles = Trials(case, list(zip(edits)), len(edits), allowance)
    table = yield from singles.scores([[n] for n in range(len(edits))])
    return (yield from _several(case, edits, table, allowance, settings.alternatives))


def _several(
    case: Case, edits: Sequence[Edit], table: np.ndarray, allowance: Allowance, alternatives: int
) -> Steps[list[Edits]]:
    """Sets that work, smallest first. `table` has the list's scores after each edit alone."""
    found: list[Edits] = []
    budget = allowance.left
    while len(edits) and len(found) <= alternatives:
        # Each alternative has a budget of its own.
        own = Allowance(budget) if found else allowance
        most = len(edits) if edits[0].after else min(len(edits), most_removals(case))
        trials = Trials(case, list(zip(edits)), most, own)
        order = by_own_effect(case, table)
        yield from _Search(trials, table, order).run()
        if not trials.best:
            break
        best = sorted(trials.best, key=order.index)
        found.append(trials.as_edits(best))
        # Without its strongest edit, the next set is neither this one nor a superset.
        if len(found) <= alternatives:
            edits, table = [*edits[: best[0]], *edits[best[0] + 1 :]], np.delete(table, best[0], 0)
    return sorted(found, key=len)


class _Search:
    def __init__(self, trials: Trials, table: np.ndarray, order: list[int]) -> None:
        self.trials, self.table, self.order = trials, table, order
        self.case, self.allowance = trials.case, trials.allowance
        self.goal, self.at = trials.case.goal, trials.case.rank - 1

    def run(self) -> Steps[None]:
        trials, order = self.trials, self.order
        trials.record([[n] for n in order], self.goal.list_gaps(self.table, self.at)[order])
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
