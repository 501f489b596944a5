"""A why-not over the whole catalogue, for a budget that can try every item.

To a model that reads order, an item is worth one thing as the last event and another just before
it. Every item is measured in both roles, and the best of each are combined.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence

from whyrec.core import Edit, Edits
from whyrec.methods.history._left_out import most_removals
from whyrec.search import Allowance, Ask, Case, Steps

_BEAM = 4
# The shares of the remaining budget that changes of two, three, four and five may spend.
_SHARES = {2: 0.5, 3: 0.85, 4: 0.5, 5: 1.0}


def next_events(
    case: Case, removals: Sequence[Edit], additions: Sequence[Edit], most: int, allowance: Allowance
) -> Steps[tuple[float, Edits]]:
    """The fewest changes found that work or, failing that, the closest. Its gap comes first."""
    search = _Search(case, removals, allowance)
    yield from search.measure([(edit,) for edit in (*removals, *additions)], allowance.left)
    search.last = search.earlier = sorted(
        additions, key=lambda edit: search.gaps.get((edit,), math.inf)
    )
    for size in range(2, most + 1):
        if not search.has_answer:
            search.floor = int(allowance.left * (1 - (_SHARES[size] if size < most else 1)))
            yield from search.try_size(size)
    yield from search.prune()
    return search.best


class _Search:
    """A change is removals, then additions in order. `last` and `earlier` are best first."""

    def __init__(self, case: Case, removals: Sequence[Edit], allowance: Allowance) -> None:
        self.case, self.allowance, self.floor = case, allowance, 0
        self.removals, self._most_removed = removals, most_removals(case)
        self.gaps: dict[Edits, float] = {}
        self.last: list[Edit] = []
        self.earlier: list[Edit] = []
        self.best: tuple[float, Edits] = case.gap, ()

    @property
    def has_answer(self) -> bool:
        return self.best[0] < 0

    @property
    def room(self) -> int:
        return 0 if self.has_answer else self.allowance.left - self.floor

    def measure(self, changes: Iterable[Edits], most: int) -> Steps[None]:
        """The first `most` that are allowed and new."""
        new: dict[Edits, None] = {}
        for one in map(self._tidy, changes):
            if len(new) >= min(most, self.allowance.left):
                break
            if one and one not in self.gaps:
                new[one] = None
        if not (paid := list(new)):
            return
        self.allowance.spend(len(paid))
        for edits, gap in zip(paid, (yield Ask(gaps=paid)), strict=True):
            self.gaps[edits] = gap
            is_smaller = gap < 0 and len(edits) < len(self.best[1])
            if is_smaller or (
                gap < self.best[0] and not (self.has_answer and len(edits) > len(self.best[1]))
            ):
                self.best = gap, edits

    def _tidy(self, edits: Edits) -> Edits:
        removed = sorted((edit for edit in edits if edit.before), key=str)
        is_allowed = len(set(edits)) == len(edits) and len(removed) <= self._most_removed
        return (*removed, *(edit for edit in edits if edit.after)) if is_allowed else ()

    def _beam(self, size: int, count: int = _BEAM) -> list[Edits]:
        return heapq.nsmallest(
            count, (one for one in self.gaps if len(one) == size), key=lambda one: self.gaps[one]
        )

    def try_size(self, size: int) -> Steps[None]:
        if size == 2 and self.last:
            best = self.last[0]
            yield from self.measure(((edit, best) for edit in self.last), self.room // 2)
            self.earlier = sorted(self.last, key=lambda edit: self.gaps.get((edit, best), math.inf))
        beam = self._beam(size - 1)
        yield from self.measure(
            ((*one, edit) for one in beam[:2] for edit in self.removals), self.room // 8
        )
        yield from self.measure(self._with_one_more(beam), self.room // 2)
        # The best are then changed one event at a time, starting again from each that is better.
        while self.room > 0:
            parts = [one[:n] + one[n + 1 :] for one in self._beam(size, 2) for n in range(size)]
            known = len(self.gaps)
            yield from self.measure(self._with_one_more(parts), min(self.room, 100 * size))
            if len(self.gaps) == known:
                return

    def _with_one_more(self, changes: Sequence[Edits]) -> Iterator[Edits]:
        """Each change with an addition at each place, the likeliest additions first."""
        for last, earlier in zip(self.last, self.earlier, strict=True):
            for one in changes:
                yield (*one, last)
                yield from ((*one[:n], earlier, *one[n:]) for n in range(len(one)))

    def prune(self) -> Steps[None]:
        size = len(self.best[1]) + 1
        while self.has_answer and 1 < len(edits := self.best[1]) < size:
            size = len(edits)
            yield from self.measure((edits[:n] + edits[n + 1 :] for n in range(size)), size)
