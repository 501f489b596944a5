"""`minimal`: the fewest edits to the listing that are verified."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np

from whyrec.core import Edit, Edits, Proposal, slot
from whyrec.methods._edit_record import EditRecord, awkward
from whyrec.methods._guide import Guide, VectorGuide
from whyrec.methods._screening import exhaust, from_everything, screen
from whyrec.methods._settings import GREEDY_EDITS, MinimalSettings
from whyrec.search import (
    BUDGET_SPENT,
    Allowance,
    Ask,
    Batch,
    Case,
    OutOfBudget,
    Steps,
    run_together,
)

_LONGEST_PLAN = 40
_SOFTENING_STEPS = 5
# The verifier scores the answer and the empty edit, or else probes with two rivals' listings.
_VERIFIER_ROWS = 3


def search_minimal(
    batch: Batch, settings: MinimalSettings, removals_only: bool = False
) -> list[Proposal]:
    return run_together(batch, [_Search(case, settings, removals_only).run() for case in batch])


class _Search:
    def __init__(self, case: Case, settings: MinimalSettings, removals_only: bool) -> None:
        self.settings, self.allowed, self.has_vectors = settings, case.allowed, case.has_vectors
        self.record = EditRecord(case, Allowance(0))
        self.guide = (VectorGuide if self.has_vectors else Guide)(self.record)
        self.plain = [*case.edits, *self.allowed.insertions]
        self.replaceable = () if removals_only else self.allowed.replaceable
        if removals_only:
            self.plain = [edit for edit in self.plain if edit.kind == "remove"]
        self.replacements: dict[int, list[Edit]] = {}
        self.banned: set[tuple[Any, ...]] = set()

    def run(self) -> Steps[Proposal]:
        found: list[Edits] = []
        budget, record = self.settings.budget, self.record
        for _ in range(1 + self.settings.alternatives):
            record.start(budget - min(_VERIFIER_ROWS, budget // 2))
            with suppress(OutOfBudget):
                yield from self._find()
            if not record.best:
                break
            found.append(tuple(record.best))
            # Without one of its edits, the next explanation is neither this one nor a superset.
            self.banned.add(slot(record.best[0]))
        if found:
            first, *others = sorted(found, key=len)
            return Proposal(first, alternatives=tuple(others))
        tried = "no allowed edits that were tried cross the margin"
        return Proposal(reason=tried if record.room else BUDGET_SPENT)

    def _find(self) -> Steps[None]:
        settings, record = self.settings, self.record
        is_short = len(self.allowed.words) <= settings.exhaustive_words
        plain = self._open(self.plain)
        removals = [edit for edit in plain if edit.kind == "remove"]
        if not self.has_vectors:
            yield from self._by_scores_alone(plain)
        elif len(plain) > len(removals) or not is_short:
            yield from self._greedy(plain)
        if is_short:
            yield from self._subsets(removals, range(1, settings.replace_above + 1))
        if not record.best or len(record.best) > settings.replace_above:
            yield from self._with_replacements(plain)
        if is_short:
            yield from self._subsets(removals, range(1, len(removals) + 1))
        if record.best:
            yield from self._prune(record.best)
        if not self.has_vectors:
            yield from exhaust(record, plain, _SOFTENING_STEPS * bool(self.allowed.ranges))
            yield from self._prune(record.best)
        yield from self._soften_numbers()

    def _by_scores_alone(self, edits: Sequence[Edit]) -> Steps[None]:
        record = self.record
        yield from screen(record, edits)
        yield from record.shrink(record.best)
        if len(record.best) != 1:
            yield from self._greedy([edit for edit in edits if record.knows([edit])])
        if not 0 < len(record.best) < 3:
            yield from from_everything(record, edits)

    def _open(self, edits: Iterable[Edit]) -> list[Edit]:
        return self.allowed.fitting((), (e for e in edits if slot(e) not in self.banned))

    def _subsets(self, edits: Sequence[Edit], sizes: range) -> Steps[None]:
        """Score the subsets themselves, smallest and most promising first."""
        for size in sizes:
            sets = [s for s in combinations(edits, size) if self.allowed.fits(s)]
            if not sets or (self.record.best and size >= len(self.record.best)):
                return
            estimates = self.guide.rounded(self.guide.set_gaps(sets))
            order = sorted(range(len(sets)), key=lambda n: (awkward(sets[n]), estimates[n]))
            start = 0
            while start < len(order):
                chunk = [sets[n] for n in order[start : start + 1 + start // 2]]
                if ((yield from self.record.measure(chunk)) < 0).any():
                    return
                start += len(chunk)

    def _greedy(self, edits: Sequence[Edit]) -> Steps[None]:
        """Plan on estimates, take a step for real, and plan again from the edited item."""
        yield from screen(self.record, [e for e in edits if self.guide.needs_measuring(e)])
        edits = [e for e in edits if not self.guide.needs_measuring(e) or self.record.knows([e])]
        width = self.settings.width * (1 if self.has_vectors else 4)
        chosen: Edits = ()
        setbacks = 0
        while setbacks < 3 and not (
            self.record.best
            and len(chosen) + 1 >= len(self.record.best) + (len(self.record.best) > 2)
        ):
            options = self.allowed.fitting(chosen, edits)
            if not options or len(chosen) >= GREEDY_EDITS:
                return
            estimates = self.guide.rounded(self.guide.next_gaps(chosen, options))
            gap = self.record.gaps[frozenset(chosen)]
            order = sorted(
                range(len(options)), key=lambda n: _preference(options[n], estimates[n], gap)
            )
            room = min(_LONGEST_PLAN, self.allowed.max_size - len(chosen))
            plan = self.guide.plan(chosen, [options[n] for n in order], room)
            if len(plan) > 4:
                steps = [(*chosen, *plan[: len(plan) // 2])]
            else:
                steps = [(*chosen, options[n]) for n in order[:width]]
            gaps = yield from self.record.measure(steps[:1])
            if gaps[0] >= 0:
                gaps = yield from self.record.measure(steps)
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
                yield from self.record.measure([(edit,) for edit in self.replacements[n]])
                if len(self.record.best) == 1:
                    return
            yield from self._greedy(
                [*plain, *(e for n in words[:end] for e in self.replacements[n])]
            )
            if self.record.best:
                return

    def _prune(self, edits: Sequence[Edit]) -> Steps[None]:
        """As `Record.prune`, but one edit at a time and by estimates, since each try is encoded."""
        while len(edits) > 1:
            smaller = list(combinations(edits, len(edits) - 1))
            for n in np.argsort(self.guide.rounded(self.guide.set_gaps(smaller)), kind="stable"):
                if (yield from self.record.measure([smaller[n]]))[0] < 0:
                    edits = smaller[n]
                    break
            else:
                return

    def _soften_numbers(self) -> Steps[None]:
        """Bisect each shift down to about the least that still works."""
        for name in [edit.field for edit in self.record.best if edit.kind == "number"]:
            others = tuple(edit for edit in self.record.best if edit.field != name)
            near = self.allowed.listing[name]
            far = next(float(edit.after or 0) for edit in self.record.best if edit.field == name)
            for _ in range(_SOFTENING_STEPS):
                if (edit := self.allowed.shift(name, (near + far) / 2)) is None:
                    break
                if (yield from self.record.measure([(*others, edit)]))[0] < 0:
                    self.record.best, far = [*others, edit], float(edit.after or 0)
                else:
                    near = float(edit.after or 0)
        yield from self._prune(self.record.best)


def _preference(edit: Edit, estimate: float, gap: float) -> tuple[bool, bool, bool, float]:
    """Edits that help before those that don't, readable ones first, then by the estimate."""
    return estimate >= 0, estimate >= gap, bool(awkward([edit])), estimate
