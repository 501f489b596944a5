"""The real gaps that one of `minimal`'s searches has paid for, and the best set among them."""

from collections.abc import Iterable, Sequence

import numpy as np

from whyrec.core import WORD_KINDS, Edit, Edits
from whyrec.search import Ask, Case, OutOfBudget, Steps
from whyrec.text import is_readable


def awkward(edits: Iterable[Edit]) -> int:
    """How many of the edits are about a bare number or letter, which tells a reader little."""
    return sum(e.kind in WORD_KINDS and not is_readable(e.before or e.after or "") for e in edits)


class Measurements:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.gaps: dict[frozenset[Edit], float] = {frozenset(): case.gap}
        self.best: Edits = ()
        self._allowance = 0

    def start(self, budget: int) -> None:
        """Begin a new search. What was measured before stays known, and is free."""
        self.best, self._allowance = (), len(self.gaps) + budget

    @property
    def room(self) -> int:
        return self._allowance - len(self.gaps)

    def knows(self, edits: Iterable[Edit]) -> bool:
        return frozenset(edits) in self.gaps

    def effect(self, edits: Iterable[Edit]) -> float:
        """How far the edits move the gap; 0 if they have not been measured."""
        start = self.gaps[frozenset()]
        return self.gaps.get(frozenset(edits), start) - start

    def measure(self, sets: Sequence[Edits]) -> Steps[np.ndarray]:
        """The sets' real gaps. Each allowed set that meets the goal may become the best."""
        new = list({frozenset(s): s for s in sets if not self.knows(s)}.values())
        room = self.room
        if new[:room]:
            gaps = yield Ask(gaps=new[:room])
            self.gaps.update(zip(map(frozenset, new), gaps, strict=False))
        for edits in sets:
            works = self.gaps.get(frozenset(edits), 0) < 0 and self.case.allowed.fits(edits)
            if works and (not self.best or self._cost(edits) < self._cost(self.best)):
                self.best = edits
        if len(new) > room:
            raise OutOfBudget
        return np.array([self.gaps[frozenset(edits)] for edits in sets])

    def _cost(self, edits: Edits) -> tuple[int, int, float]:
        """Fewer edits first, then readable ones, and among single edits the strongest."""
        return len(edits), awkward(edits), self.effect(edits) if len(edits) == 1 else 0
