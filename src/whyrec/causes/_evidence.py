"""The real scores behind an answer, and what they prove."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

from whyrec.core import Edit, Edits, Proposal
from whyrec.ranking import LeftOut, Outcome, Pair

# A word's replacements, each with the language model's logit.
Offer = list[tuple[Edit, float]]
# Past this many sets of one size, no search has tried them all.
_MOST_SETS = 50_000


class Evidence:
    """The real scores that a search asked for. Proofs rest on these, never on the search's word."""

    def __init__(self) -> None:
        self.calls = 0
        self.gaps: dict[frozenset[Edit], float] = {}
        self.offers: dict[int, Offer] = {}
        self.left_out: LeftOut | None = None

    def shows_no_effect(self, pair: Pair) -> bool:
        """Whether edits were tried, and none moved the item."""
        before, limit = float(pair.gap(pair.score)), pair.ranking.tolerance
        return bool(self.gaps) and all(abs(gap - before) <= limit for gap in self.gaps.values())


@dataclass(frozen=True)
class Verdict:
    """What the verifier saw. `edits` are empty, and `outcome` is None, unless they were found.

    `drift` is how far rounding moved the scores. `checks` answer the kind's own `checks`.
    """

    proposal: Proposal
    evidence: Evidence
    edits: Edits
    outcome: Outcome | None
    verified: bool
    drift: float
    checks: Sequence[Outcome] = ()

    def all_fail(
        self, pool: Sequence[Edits], sizes: Iterable[int], fits: Callable[[Edits], bool]
    ) -> bool:
        """Whether every set of the `pool` that `fits` was tried, at each size, and failed."""
        assert self.outcome is not None
        # A set that crosses the margin by less than the tolerance might work, so it proves nothing.
        clear, gaps = self.outcome.pair.goal.tolerance + self.drift, self.evidence.gaps
        for size in sizes:
            if math.comb(len(pool), size) >= _MOST_SETS:
                return False
            sets = filter(fits, (tuple(chain(*some)) for some in combinations(pool, size)))
            if any(gaps.get(frozenset(one), -math.inf) < clear for one in sets):
                return False
        return True
