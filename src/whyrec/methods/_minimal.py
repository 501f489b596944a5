"""`minimal`: the fewest edits to the listing that are verified."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
from pydantic import Field

from whyrec.causes import GREEDY_EDITS
from whyrec.core import Edit, Edits, Proposal, slot
from whyrec.methods._edit_record import Measurements, awkward
from whyrec.methods._guide import Guide, VectorGuide
from whyrec.methods._screening import exhaust, from_everything, screen, shrink
from whyrec.runtime import Settings
from whyrec.search import BUDGET_SPENT, Ask, Batch, Case, OutOfBudget, Steps, run_together

_LONGEST_PLAN = 40
_SOFTENING_STEPS = 5
# The verifier scores the answer and the empty edit, or else probes with two rivals' listings.
_VERIFIER_ROWS = 3


class MinimalSettings(Settings):
    budget: int = Field(400, ge=1, description="Edited items scored a pair")
    exhaustive_words: int = Field(7, ge=0, le=16)
    width: int = Field(2, ge=1)
    replace_above: int = Field(4, ge=0)
    shortlist: int = Field(4, ge=1)
    alternatives: int = Field(0, ge=0)


def search(batch: Batch, settings: MinimalSettings, removals_only: bool = False) -> list[Proposal]:
    return run_together(batch, [_Search(case, settings, removals_only).run() for case in batch])


class _Search:
    def __init__(self, case: Case, settings: MinimalSettings, removals_only: bool) -> None:
        self.settings, self.allowed, self.has_vectors = settings, case.allowed, case.has_vectors
        self.measured = Measurements(case)
        self.guide = (VectorGuide if self.has_vectors else Guide)(self.measured)
        self.plain = [*case.edits, *self.allowed.insertions]
        self.replaceable = () if removals_only else self.allowed.replaceable
        if removals_only:
            self.plain = [edit for edit in self.plain if edit.kind == "remove"]
        self.replacements: dict[int, list[Edit]] = {}
        self.banned: set[tuple[Any, ...]] = set()

    def run(self) -> Steps[Proposal]:
        found: list[Edits] = []
        budget, measured = self.settings.budget, self.measured
        for _ in range(1 + self.settings.alternatives):
            measured.start(budget - min(_VERIFIER_ROWS, budget // 2))
            with suppress(OutOfBudget):
                yield from self._find()
            if not measured.best:
                break
            found.append(measured.best)
            # Without one of its edits, the next explanation is neither this one nor a superset.
            self.banned.add(slot(measured.best[0]))
        if found:
            first, *others = sorted(found, key=len)
            return Proposal(first, alternatives=tuple(others))
        tried = "no allowed edits that were tried cross the margin"
        return Proposal(reason=tried if measured.room else BUDGET_SPENT)

    def _find(self) -> Steps[None]:
        settings, measured = self.settings, self.measured
        is_short = len(self.allowed.words) <= settings.exhaustive_words
        plain = self._open(self.plain)
        removals = [edit for edit in plain if edit.kind == "remove"]
        if not self.has_vectors:
            yield from self._by_scores_alone(plain)
        elif len(plain) > len(removals) or not is_short:
            yield from self._greedy(plain)
        if is_short:
            yield from self._subsets(removals, range(1, settings.replace_above + 1))
        if not measured.best or len(measured.best) > settings.replace_above:
            yield from self._with_replacements(plain)
        if is_short:
            yield from self._subsets(removals, range(1, len(removals) + 1))
        if measured.best:
            yield from self._prune(measured.best)
        if not self.has_vectors:
            yield from exhaust(measured, plain, _SOFTENING_STEPS * bool(self.allowed.ranges))
            yield from self._prune(measured.best)
        yield from self._soften_numbers()

    def _by_scores_alone(self, edits: Sequence[Edit]) -> Steps[None]:
        measured = self.measured
        yield from screen(measured, edits)
        yield from shrink(measured, measured.best)
        if len(measured.best) != 1:
            yield from self._greedy([edit for edit in edits if measured.knows([edit])])
        if not 0 < len(measured.best) < 3:
            yield from from_everything(measured, edits)

    def _open(self, edits: Iterable[Edit]) -> list[Edit]:
        return self.allowed.fitting((), (e for e in edits if slot(e) not in self.banned))

    def _subsets(self, edits: Sequence[Edit], sizes: range) -> Steps[None]:
        """Score the subsets themselves, smallest and most promising first."""
        for size in sizes:
            sets = [s for s in combinations(edits, size) if self.allowed.fits(s)]
            if not sets or (self.measured.best and size >= len(self.measured.best)):
                return
            estimates = self.guide.rounded(self.guide.set_gaps(sets))
            order = sorted(range(len(sets)), key=lambda n: (awkward(sets[n]), estimates[n]))
            start = 0
            while start < len(order):
                chunk = [sets[n] for n in order[start : start + 1 + start // 2]]
                if ((yield from self.measured.measure(chunk)) < 0).any():
                    return
                start += len(chunk)

    def _greedy(self, edits: Sequence[Edit]) -> Steps[None]:
        """Plan on estimates, take a step for real, and plan again from the edited item."""
        yield from screen(self.measured, [e for e in edits if self.guide.needs_measuring(e)])
        edits = [e for e in edits if not self.guide.needs_measuring(e) or self.measured.knows([e])]
        width = self.settings.width * (1 if self.has_vectors else 4)
        chosen: Edits = ()
        setbacks = 0
        while setbacks < 3 and not (
            self.measured.best
            and len(chosen) + 1 >= len(self.measured.best) + (len(self.measured.best) > 2)
        ):
            options = self.allowed.fitting(chosen, edits)
            if not options or len(chosen) >= GREEDY_EDITS:
                return
            estimates = self.guide.rounded(self.guide.next_gaps(chosen, options))
            gap = self.measured.gaps[frozenset(chosen)]
            order = sorted(
                range(len(options)), key=lambda n: _preference(options[n], estimates[n], gap)
            )
            room = min(_LONGEST_PLAN, self.allowed.max_size - len(chosen))
            plan = self.guide.plan(chosen, [options[n] for n in order], room)
            if len(plan) > 4:
                steps = [(*chosen, *plan[: len(plan) // 2])]
            else:
                steps = [(*chosen, options[n]) for n in order[:width]]
            gaps = yield from self.measured.measure(steps[:1])
            if gaps[0] >= 0:
                gaps = yield from self.measured.measure(steps)
            chosen = steps[int(self.guide.rounded(gaps).argmin())]
            if gaps.min() < 0:
                yield from self._prune(chosen)
                return
            setbacks += gaps.min() >= gap

    def _with_replacements(self, plain: Sequence[Edit]) -> Steps[None]:
        """Add replacements for the words that matter most, and for as many more while it fails."""
        words = [
            n for n in self.replaceable if slot(self.allowed.removals([n])[0]) not in self.banned
        ]
        if not words:
            return
        estimates = self.guide.rounded(self.guide.next_gaps((), self.allowed.removals(words)))
        words = [words[n] for n in np.argsort(estimates, kind="stable")]
        step = self.settings.shortlist
        for end in range(step, min(len(words), 6 * step) + step, step):
            if new := [n for n in words[:end] if n not in self.replacements]:
                offers = yield Ask(replacements=new)
                self.replacements |= {
                    n: [e for e, _ in o] for n, o in zip(new, offers, strict=True)
                }
            for n in words[:end]:
                yield from self.measured.measure([(edit,) for edit in self.replacements[n]])
                if len(self.measured.best) == 1:
                    return
            yield from self._greedy(
                [*plain, *(e for n in words[:end] for e in self.replacements[n])]
            )
            if self.measured.best:
                return

    def _prune(self, edits: Edits) -> Steps[None]:
        """Drop edits one at a time until each that is left is needed."""
        while len(edits) > 1:
            smaller = list(combinations(edits, len(edits) - 1))
            for n in np.argsort(self.guide.rounded(self.guide.set_gaps(smaller)), kind="stable"):
                if (yield from self.measured.measure([smaller[n]]))[0] < 0:
                    edits = smaller[n]
                    break
            else:
                return

    def _soften_numbers(self) -> Steps[None]:
        """Bisect each shift down to about the least that still works."""
        for name in [edit.field for edit in self.measured.best if edit.kind == "number"]:
            others = tuple(edit for edit in self.measured.best if edit.field != name)
            near = self.allowed.listing[name]
            far = next(float(edit.after or 0) for edit in self.measured.best if edit.field == name)
            for _ in range(_SOFTENING_STEPS):
                if (edit := self.allowed.shift(name, (near + far) / 2)) is None:
                    break
                if (yield from self.measured.measure([(*others, edit)]))[0] < 0:
                    self.measured.best, far = (*others, edit), float(edit.after or 0)
                else:
                    near = float(edit.after or 0)
        yield from self._prune(self.measured.best)


def _preference(edit: Edit, estimate: float, gap: float) -> tuple[bool, bool, bool, float]:
    """Edits that help before those that don't, readable ones first, then by the estimate."""
    return estimate >= 0, estimate >= gap, bool(awkward([edit])), estimate
