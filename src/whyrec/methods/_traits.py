"""`traits`: the fewest traits whose absence takes the item out of the top K."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, islice

import numpy as np
from pydantic import Field

from whyrec.core import Proposal, Trait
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

_BASE_BUDGET, _BUDGET_A_TRAIT = 300, 2
# On stored vectors: the plans that are extended, and the traits that they are extended by.
_BEAM, _OPTIONS = 16, 40
# Of so few traits, every plan is estimated. Of fewer still, every plan is encoded.
_EXHAUSTIVE, _ALL_ENCODED = 11, 7
# Plans of one size that are encoded by each estimate, before a larger size is tried.
_TRIES_A_SIZE = 8
# Without vectors: the traits that are tried for real at each step.
_TRIED_A_STEP = 12


class TraitsSettings(Settings):
    budget: int | None = Field(None, ge=1, description="Edited items scored a pair")
    alternatives: int = Field(2, ge=0)


def search(batch: Batch, settings: TraitsSettings) -> list[Proposal]:
    return run_together(batch, [_explain(case, settings) for case in batch])


class _TraitTrials(Trials):
    def __init__(self, case: Case, budget: int | None) -> None:
        self.traits = case.traits
        allowance = Allowance(budget or _BASE_BUDGET + _BUDGET_A_TRAIT * len(self.traits))
        super().__init__(case, [t.edits for t in self.traits], len(self.traits), allowance)

    def fits(self, plan: Plan) -> bool:
        return bool(plan) and self.case.traits_fit([self.traits[n] for n in plan])

    def equals_of_best(self) -> list[list[int]]:
        """The best plan, then the others of its size that work, those that go farthest first."""
        best = frozenset(self.best)
        same = (
            (gap, sorted(p)) for p, gap in self.gaps.items() if len(p) == len(best) and p != best
        )
        return [sorted(best), *(plan for gap, plan in sorted(same) if gap < 0 and self.fits(plan))]


def _explain(case: Case, settings: TraitsSettings) -> Steps[Proposal]:
    trials, reason = _TraitTrials(case, settings.budget), BUDGET_SPENT
    stored = _Stored(case, trials.traits) if case.has_vectors else None
    with suppress(OutOfBudget):
        if stored:
            yield from _with_vectors(trials, stored)
        else:
            yield from _by_scores_alone(trials)
        reason = "no set of its traits that was tried decides it"
    if not trials.best:
        # Like the paper's methods, it then gives what works on stored vectors alone.
        first, estimated = (stored.first, stored.calls) if stored else ((), 0)
        return Proposal(trials.as_edits(first), reason, estimated)
    plans = trials.equals_of_best()
    if stored:
        # A plan that fails on stored vectors may work only because the other words shift.
        plans = [plans[n] for n in np.argsort(stored.gaps(plans) >= 0, kind="stable")]
    best, *others = map(trials.as_edits, plans[: 1 + settings.alternatives])
    return Proposal(best, None, stored.calls if stored else 0, tuple(others))


class _Stored:
    """The gap after a plan, if the other words kept their stored vectors."""

    def __init__(self, case: Case, traits: Sequence[Trait]) -> None:
        self._vectors, item = case.vectors, case.vectors.item
        self._rest, self.calls = item.rest, 0
        # The first plan that crossed the margin.
        self.first: Plan = ()
        # Each field's sum of words, with their count as a last column.
        words = np.column_stack([item.words, np.ones(len(item.words), np.float32)])
        self._totals = np.zeros((item.fields.max(initial=0) + 1, words.shape[1]), np.float32)
        np.add.at(self._totals, item.fields, words)
        self._sums = np.zeros((len(traits), *self._totals.shape), np.float32)
        self._moves = np.zeros((len(traits), len(item.rest)), np.float32)
        for n, trait in enumerate(traits):
            for edit in trait.edits:
                if edit.kind != "remove":
                    self._moves[n] += self._vectors.moves([edit])[0]
                elif rows := case.allowed.covered(edit):
                    self._sums[n, item.fields[rows[0]]] += words[rows].sum(0)

    def gaps(self, plans: Sequence[Plan]) -> np.ndarray:
        """The plans are of one size."""
        self.calls += len(plans)
        left = np.tile(self._totals, (len(plans), 1, 1))
        points = np.tile(self._rest, (len(plans), 1))
        for column in np.transpose(plans):
            left -= self._sums[column]
            points += self._moves[column]
        counts = left[..., -1:]
        points += (left[..., :-1] * ((counts > 0) / np.maximum(counts, 1))).sum(1)
        # Batching moves the last digits, which must not decide an order.
        return self._vectors.gaps(points).round(4)


def _with_vectors(trials: _TraitTrials, stored: _Stored) -> Steps[None]:
    """A beam search, size by size. Estimates choose what is encoded, and real scores decide."""
    plans: list[Plan] = [(n,) for n in range(len(trials.traits)) if trials.fits([n])]
    if not plans:
        return
    gaps = stored.gaps(plans)
    yield from _try_those_that_cross(trials, stored, plans, gaps, most=len(plans))
    if trials.best:
        return
    # Encoding a trait's loss also shifts the other words. That is added to later estimates.
    shifts = np.zeros(len(trials.traits))
    shifts[np.ravel(plans)] = ((yield from trials.measure(plans)) - gaps).round(4)
    doubt = np.abs(shifts).max()
    plans = _best_by_either(plans, gaps, gaps + shifts[plans].sum(1))
    options, leaps = [plan[0] for plan in plans[:_OPTIONS]], _leaps(trials.traits)
    while not trials.best and (plans := list(filter(trials.fits, _grown(plans, options, leaps)))):
        gaps = stored.gaps(plans)
        estimates = gaps + shifts[plans].sum(1)
        yield from _try_those_that_cross(trials, stored, plans, gaps, _TRIES_A_SIZE)
        if not trials.best:
            near = [plans[n] for n in np.argsort(estimates, kind="stable") if estimates[n] < doubt]
            is_short = len(options) <= _ALL_ENCODED
            yield from trials.measure(plans if is_short else trials.unknown(near)[:_TRIES_A_SIZE])
        plans = _best_by_either(plans, gaps, estimates)
    yield from trials.prune(trials.best)


def _try_those_that_cross(
    trials: _TraitTrials, stored: _Stored, plans: Sequence[Plan], gaps: np.ndarray, most: int
) -> Steps[None]:
    """Plans that work on stored vectors are preferred, so they are encoded before the others."""
    crossing = [plans[n] for n in np.argsort(gaps, kind="stable")[:most] if gaps[n] < 0]
    stored.first = stored.first or next(iter(crossing), ())
    yield from trials.measure(crossing)


def _best_by_either(plans: Sequence[Plan], first: np.ndarray, second: np.ndarray) -> list[Plan]:
    """The plans in order, taken in turn from the best by each of two estimates."""
    turns = np.argsort([first, second], kind="stable").T.ravel()
    return [plans[n] for n in dict.fromkeys(turns.tolist())]


def _grown(plans: Sequence[Plan], options: Sequence[int], leaps: Sequence[Plan]) -> list[Plan]:
    """The best of the `plans`, each with one trait more, and the `leaps` of that size."""
    size = len(plans[0])
    # On a long listing, long plans differ little, so the beam narrows as they grow.
    beam = plans if len(options) <= _EXHAUSTIVE else plans[: _BEAM if size < 4 else 4]
    extended = (tuple(sorted({*plan, n})) for plan in beam for n in options if n not in plan)
    return list(dict.fromkeys([*extended, *(plan for plan in leaps if len(plan) == size + 1)]))


def _leaps(traits: Sequence[Trait]) -> list[Plan]:
    """For each short text field, all its traits or all but one.

    A field is the mean of its words, so its last words move it most, which no single step shows.
    """
    fields: dict[str, list[int]] = {}
    for n, trait in enumerate(traits):
        for field in {edit.field for edit in trait.edits if edit.kind == "remove"}:
            fields.setdefault(field, []).append(n)
    short = (own for own in fields.values() if len(own) <= 2 * _EXHAUSTIVE)
    return [plan for own in short for plan in (tuple(own), *combinations(own, len(own) - 1))]


def _by_scores_alone(trials: _TraitTrials) -> Steps[None]:
    """Each trait alone, then greedily the strongest together, then all that do no harm."""
    count, start = len(trials.traits), trials.case.gap
    effects = (yield from trials.measure([[n] for n in range(count)])) - start
    order = np.argsort(effects, kind="stable").tolist()
    plan, gap = order[:1], start + effects.min()
    while not trials.best:
        steps = [[*plan, n] for n in order if n not in plan and trials.fits([*plan, n])]
        gaps = yield from trials.measure(steps[:_TRIED_A_STEP])
        if not steps or gaps.min() >= gap - trials.case.goal.tolerance:
            break
        plan, gap = steps[int(gaps.argmin())], gaps.min()
    # Traits may cover for each other, so that none matters until all are gone.
    harmless = [n for n in order if effects[n] <= trials.case.goal.tolerance]
    spared = (harmless[:n] + harmless[n + 1 :] for n in reversed(range(len(harmless))))
    for plan in [harmless, *islice(spared, _TRIED_A_STEP)]:
        if not trials.best and plan and (yield from trials.measure([plan]))[0] < 0:
            yield from trials.prune(plan)
    yield from trials.prune(trials.best)
    yield from trials.exhaust(order, largest=len(trials.best))
