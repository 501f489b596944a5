"""`minimal`'s record, whose causes are single edits to the listing."""

from collections.abc import Iterable, Sequence

from whyrec.core import WORD_KINDS, Edit, Edits
from whyrec.search import Allowance, Record
from whyrec.text import is_readable


def awkward(edits: Iterable[Edit]) -> int:
    """How many of the edits are about a bare number or letter, which tells a reader little."""
    return sum(e.kind in WORD_KINDS and not is_readable(e.before or e.after or "") for e in edits)


class EditRecord(Record[Edit]):
    def as_edits(self, plan: Iterable[Edit]) -> Edits:
        return tuple(plan)

    def fits(self, plan: Sequence[Edit]) -> bool:
        return self.case.allowed.fits(plan)

    def start(self, budget: int) -> None:
        """Begin a new search. What was measured before stays known, and is free."""
        self.best, self.allowance = [], Allowance(budget)

    def beats_best(self, plan: Sequence[Edit]) -> bool:
        return self._cost(plan) < self._cost(self.best)

    def _cost(self, edits: Sequence[Edit]) -> tuple[int, int, float]:
        """Fewer edits first, then readable ones, and among single edits the strongest."""
        return len(edits), awkward(edits), self.effect(edits) if len(edits) == 1 else 0
