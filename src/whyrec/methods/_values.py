"""The column of the profile or the context that decides it, or else two causes together."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations, product
from operator import itemgetter

from whyrec.core import ColumnCause, Edit, Edits, Proposal
from whyrec.methods._settings import ValuesSettings
from whyrec.search import (
    BUDGET_SPENT,
    Allowance,
    Batch,
    Case,
    OutOfBudget,
    Record,
    Steps,
    run_together,
)

# The values of each of two columns that are tried together.
_VALUES_OF_A_PAIR = 4

# The edits that take a cause away in each possible way, with the share of each.
_Ways = list[tuple[Edits, float]]


def search_values(batch: Batch, settings: ValuesSettings) -> list[Proposal]:
    return run_together(batch, [_explain(case, settings.budget) for case in batch])


def _explain(case: Case, budget: int) -> Steps[Proposal]:
    columns = [cause for cause in case.causes if isinstance(cause, ColumnCause)]
    ways: list[_Ways] = [[((edit,), share) for edit, share in column.others] for column in columns]
    record = _Record(case, Allowance(budget + sum(map(len, ways))))
    with suppress(OutOfBudget):
        yield from record.measure([edits for own in ways for edits, _ in own])
        if found := sorted(filter(None, map(record.if_most_work, ways)), key=itemgetter(0)):
            return Proposal(found[0][1], alternatives=tuple(edits for _, edits in found[1:3]))
        others = [
            [(cause.edits, 1.0)] for cause in case.causes if not isinstance(cause, ColumnCause)
        ]
        pairs = [
            *combinations(ways, 2),
            *product(ways, others if case.goal.kind == "leave" else ()),
        ]
        for first, second in pairs if case.max_size > 1 else ():
            if joint := (yield from record.try_together(first, second)):
                return Proposal(joint)
        return Proposal(reason="it keeps its place with most other values")
    return Proposal(reason=BUDGET_SPENT)


class _Record(Record[Edit]):
    def as_edits(self, plan: Iterable[Edit]) -> Edits:
        return tuple(plan)

    def fits(self, plan: Sequence[Edit]) -> bool:
        return True

    def if_most_work(self, ways: _Ways) -> tuple[float, Edits] | None:
        """Minus the share that works, and the commonest way that does. A why-not needs only one."""
        working = [(edits, share) for edits, share in ways if self._works(edits)]
        share = sum(own for _, own in working) / sum(own for _, own in ways)
        is_enough = working and (share > 0.5 or self.case.goal.kind == "enter")
        return (-share, working[0][0]) if is_enough else None

    def try_together(self, first: _Ways, second: _Ways) -> Steps[Edits]:
        both = product(first[:_VALUES_OF_A_PAIR], second[:_VALUES_OF_A_PAIR])
        ways = [((*one, *other), a * b) for (one, a), (other, b) in both]
        # A reason holds for most values, so the commonest pair is a cheap first test.
        if self.case.goal.kind == "leave" and (yield from self.measure([ways[0][0]]))[0] >= 0:
            return ()
        yield from self.measure(
            [*(edits for edits, _ in ways), *(edits for edits, _ in second[:1])]
        )
        if not self.if_most_work(ways):
            return ()
        # Where one of the two is enough, the other is no cause.
        alone = {edit for edits, _ in (*first, *second) if self._works(edits) for edit in edits}
        return next(
            (edits for edits, _ in ways if self._works(edits) and alone.isdisjoint(edits)), ()
        )

    def _works(self, edits: Edits) -> bool:
        return self.gaps[frozenset(edits)] < 0
