"""Plan edits to a history as if their effects on each rival added up."""

from dataclasses import dataclass, replace

import numpy as np

from whyrec.causes import best_leads
from whyrec.core import Goal

# Rivals that a plan watches. The real check that follows it watches them all.
_RIVALS = {"leave": 128, "enter": 64}
_STARTS, _ALTERNATIONS, _SWAPS = 4, 3, 8
_SWAPPED_IN, _SWAPPED_OUT, _SWAP_RIVALS = 96, 24, 24


def watched(goal: Goal, at: int, scores: np.ndarray, table: np.ndarray | None) -> np.ndarray:
    """The item's column, then those of the best rivals and of the cheapest to lift over it."""
    count = min(_RIVALS[goal.kind] + goal.top_k, len(scores))
    columns = np.argpartition(-scores, count - 1)[:count]
    if goal.kind == "leave" and table is not None and count < len(scores):
        behind = goal.gap(scores[at], scores)
        edits_needed = behind / np.maximum(behind + best_leads(table, at), 1e-100)
        columns = np.append(columns, np.argpartition(edits_needed, count - 1)[:count])
    return np.append(at, np.setdiff1d(columns, [at]))


@dataclass(frozen=True)
class Effects:
    """`gaps` are the item's against each rival, and edit n closes them by `moves[n]`.

    The goal is met when `need` of the gaps are below 0. A plan holds numbers of edits.
    """

    gaps: np.ndarray
    moves: np.ndarray
    need: int

    @classmethod
    def measured(
        cls, goal: Goal, scores: np.ndarray, toggled: np.ndarray, made: list[int]
    ) -> "Effects":
        """From `watched` scores after the edits `made`, and with each edit made or taken back."""
        gaps = goal.gap(scores[0], scores[1:])
        moves = gaps - goal.gap(toggled[:, :1], toggled[:, 1:])
        moves[made] *= -1
        need = goal.top_k if goal.kind == "leave" else len(gaps) - goal.top_k + 1
        return cls(gaps, moves, need).corrected(made, gaps)

    def corrected(self, made: list[int], gaps: np.ndarray) -> "Effects":
        """The same moves, from a start at which the edits `made` give these real `gaps`."""
        return replace(self, gaps=gaps + self.moves[made].sum(0))

    def after(self, plan: list[int]) -> np.ndarray:
        return self.gaps - self.moves[plan].sum(0)

    def gap(self, gaps: np.ndarray) -> np.ndarray:
        return np.partition(gaps, self.need - 1, axis=-1)[..., self.need - 1]

    def nearest(self, gaps: np.ndarray, count: int) -> np.ndarray:
        return np.sort(np.argsort(gaps, kind="stable")[:count])

    def plan(self, most: int) -> list[int]:
        """The fewest edits found that should meet the goal or, failing that, come closest.

        It alternates between choosing the rivals to pass, and choosing edits for those rivals.
        """
        helpful = np.sort(np.maximum(self.moves, 0), axis=0)[::-1]
        short = self.gaps - helpful.cumsum(0)
        # Each rival's own fewest edits. The part of the last edit that is needed breaks ties.
        whole = np.minimum((short >= 0).sum(0), len(short) - 1)[None]
        last = np.take_along_axis(helpful, whole, 0)
        costs = (whole + np.take_along_axis(short, whole, 0) / np.maximum(last, 1e-100))[0]
        starts = [self.nearest(costs, self.need)]
        for rival in np.argsort(costs, kind="stable")[:_STARTS]:
            own = np.argsort(-self.moves[:, rival], kind="stable")[: whole[0, rival] + 1]
            starts.append(self.nearest(self.after(own.tolist()), self.need))
        floor = max(2, int(np.sort(whole[0])[self.need - 1]) + 1)
        best: tuple[tuple[bool, int, float], list[int]] = (True, 0, np.inf), []
        seen = set()
        for rivals in starts:
            for _ in range(_ALTERNATIONS):
                if rivals.tobytes() in seen or best[0][:2] <= (False, floor):
                    break
                seen.add(rivals.tobytes())
                plan = self._pruned(self.extended([], most, rivals))
                gap = float(self.gap(self.after(plan)))
                best = min(best, ((gap >= 0, len(plan) * (gap < 0), gap), plan))
                rivals = self.nearest(self.after(plan[:-1]), self.need)
        (falls_short, _, _), plan = best
        while not falls_short and len(plan) > floor:
            if self.gap(self.after(smaller := self.one_fewer(plan, 1)[0])) >= 0:
                break
            plan = smaller
        return plan

    def extended(self, made: list[int], most: int, rivals: np.ndarray | None = None) -> list[int]:
        """`made`, then greedily the edits that most close the gaps to the nearest `rivals`."""
        plan, gaps = list(made), self.after(made)
        rivals = self.nearest(gaps, self.need) if rivals is None else rivals
        moves = self.moves[:, rivals]
        while len(plan) < most and self.gap(gaps) >= 0:
            costs = _shortfall(gaps[rivals] - moves)
            costs[plan] = np.inf
            if costs[edit := int(costs.argmin())] >= _shortfall(gaps[rivals]):
                break
            plan.append(edit)
            gaps = gaps - self.moves[edit]
        return plan

    def _pruned(self, plan: list[int]) -> list[int]:
        while len(plan) > 1 and (gaps := self.gap(self.after(plan) + self.moves[plan])).min() < 0:
            plan = np.delete(plan, gaps.argmin()).tolist()
        return plan

    def one_fewer(self, plan: list[int], count: int) -> list[list[int]]:
        """The `count` most promising plans of one edit fewer, reached by swapping edits."""
        gaps = self.after(plan)
        rivals = self.nearest(gaps, self.need + _SWAP_RIVALS)
        near = Effects(self.gaps[rivals], self.moves[:, rivals], self.need)
        plan = np.delete(plan, near.costs(gaps[rivals] + near.moves[plan]).argmin()).tolist()
        found = {frozenset(plan): (float(near.costs(near.after(plan))), plan)}
        for _ in range(_SWAPS):
            gaps, others = near.after(plan), np.setdiff1d(np.arange(len(near.moves)), plan)
            out = self.nearest(near.costs(gaps + near.moves[plan]), _SWAPPED_OUT)
            new = others[self.nearest(near.costs(gaps - near.moves[others]), _SWAPPED_IN)]
            costs = near.costs((gaps + near.moves[np.take(plan, out)])[:, None] - near.moves[new])
            for flat in np.argsort(costs, axis=None, kind="stable")[:count]:
                row, column = divmod(int(flat), len(new))
                swapped = [*np.delete(plan, out[row]).tolist(), int(new[column])]
                found.setdefault(frozenset(swapped), (float(costs[row, column]), swapped))
            cost, best = min(found.values())
            if best == plan or cost < 0:
                break
            plan = best
        return [plan for _, plan in sorted(found.values())[:count]]

    def costs(self, gaps: np.ndarray) -> np.ndarray:
        return _shortfall(np.partition(gaps, self.need - 1, axis=-1)[..., : self.need])


def _shortfall(gaps: np.ndarray) -> np.ndarray:
    """The sum of the gaps that are open. Once none is, the least room to spare, below 0."""
    return np.maximum(gaps, 0).sum(-1) + np.minimum(gaps.max(-1), 0)
