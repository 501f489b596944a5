"""The smallest set of parts whose old version undoes a change of rank."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from whyrec.questions.diff._swaps import PARTS, Swap, Systems


@dataclass
class Move:
    """One item's ranks for one user. `undoing` has each smallest set of parts, with its rank."""

    user_id: str
    item: int
    before: int | None
    after: int | None
    top_k: int
    undoing: dict[tuple[str, ...], int | None] = field(default_factory=dict)
    # The smaller sets that could not be asked.
    untested: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def has_risen(self) -> bool:
        return (self.after or math.inf) < (self.before or math.inf)

    def is_undone_at(self, rank: int | None) -> bool:
        """An entry or an exit is undone across the edge of the top K. Any other move, in full."""
        before, after, now = (one or math.inf for one in (self.before, self.after, rank))
        if (before <= self.top_k) != (after <= self.top_k):
            return (now <= self.top_k) == (before <= self.top_k)
        return now >= before if self.has_risen else now <= before

    @property
    def causes(self) -> tuple[str, ...]:
        """Of equally small sets, the one that brings the item nearest to where it was."""

        def distance(parts: tuple[str, ...]) -> float:
            ranks = (self.undoing[parts], self.before)
            now, before = (math.log(rank or 2**63) for rank in ranks)
            return abs(now - before)

        return min(self.undoing, key=distance, default=())


def find_causes(systems: Systems, moves: Sequence[Move]) -> None:
    """Fills in `undoing`. Users share calls, until their own moves are undone."""
    by_user: dict[str, list[Move]] = defaultdict(list)
    for move in moves:
        by_user[move.user_id].append(move)
    changed = {user_id: tuple(systems.changed(user_id)) for user_id in by_user}
    for size in range(1, len(PARTS) + 1):
        waiting = {u: [move for move in own if not move.undoing] for u, own in by_user.items()}
        for parts in combinations(PARTS, size):
            user_ids = [u for u, own in waiting.items() if own and {*parts} < {*changed[u]}]
            lists = systems.serve(user_ids, Swap(frozenset(parts))) if user_ids else []
            for user_id, served in zip(user_ids, lists, strict=True):
                for move in waiting[user_id]:
                    if served is None:
                        move.untested.append(parts)
                    elif move.is_undone_at(rank := served.rank(move.item)):
                        move.undoing[parts] = rank
        # With all that changed taken back, it is the old system, whose list is known.
        for move in (m for u, own in waiting.items() if len(changed[u]) == size for m in own):
            move.undoing[changed[move.user_id]] = move.before
