"""CountER, the baseline: Eq. 3 on an item's aspect qualities."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from whyrec.core import Edits, Proposal, number_edit
from whyrec.paper._settings import CounterSettings
from whyrec.paper.methods._descent import STALLED, Relaxation, descend, random_shares
from whyrec.ranking import padded
from whyrec.runtime import PickedRows
from whyrec.search import Batch, Case

Start = Literal["original", "random", "floor"]
_NOTHING_SHARED = "the user has mentioned none of the item's aspects that may be lowered"


class AspectShifts(Relaxation):
    """Minimises |delta|^2 + gamma |delta|_1 + the hinge, for -quality <= delta <= 0."""

    # The discrete edits leave out the smallest shifts, so they rarely work before the relaxed ones.
    look_within = 0.05

    def __init__(
        self,
        cases: Sequence[Case],
        aspects: Sequence[np.ndarray],
        settings: CounterSettings,
        start: Start,
    ) -> None:
        self.settings = settings
        units = np.eye(len(cases[0].allowed.fields), dtype=np.float32)
        table = cases[0].vectors.head.project(units, slice(None))
        self.units = PickedRows(table, padded(aspects, np.int64, fill=-1))
        self.start = np.stack([case.vectors.point for case in cases])
        qualities = zip(cases, aspects, strict=True)
        self.floor = -padded([case.vectors.item_vector[columns] for case, columns in qualities])
        shares = random_shares(cases, list(map(len, aspects))) if start == "random" else None
        self.first = self.floor * (start == "floor" if shares is None else shares)
        self.delta = self.first

    def position(self) -> np.ndarray:
        return self.units.sums(self.delta, self.start)

    def descend(self, gradient: np.ndarray) -> None:
        slope = self.units.dots(gradient) + 2 * self.delta - self.settings.gamma
        self.delta = (self.delta - self.settings.learning_rate * slope).clip(self.floor, 0)

    def choice(self) -> np.ndarray:
        return self.delta * (self.delta < -self.settings.threshold)

    def place(self, rows: np.ndarray, choice: np.ndarray) -> np.ndarray:
        return self.units[rows].sums(choice, self.start[rows])

    def travel(self) -> np.ndarray:
        return np.abs(self.delta - self.first)

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self.units = self.units[rows]


def lowerable(case: Case, names: Sequence[str]) -> np.ndarray:
    """The item's aspects that the user has mentioned too, as positions in `names`."""
    shared = np.flatnonzero((case.vectors.user_vector > 0) & (case.vectors.item_vector > 0))
    return np.array([n for n in shared.tolist() if case.allowed.allows("aspect", names[n])], int)


def search_counter(batch: Batch, settings: CounterSettings) -> list[Proposal]:
    names = list(batch[0].allowed.fields)
    aspects = [lowerable(case, names) for case in batch]
    proposals = [Proposal(reason=_NOTHING_SHARED) for _ in batch]
    # Near a score of 1 the sigmoid is flat, and the hinge pulls less than gamma holds back, so a
    # descent from the item never sets off. One from the far end climbs back to the margin instead.
    starts: list[Start] = [settings.start, "floor"] if settings.retry else [settings.start]
    for start in starts:
        waiting = [
            n for n, columns in enumerate(aspects) if len(columns) and not proposals[n].edits
        ]
        for n, edits, calls in _descents(batch, waiting, aspects, settings, start):
            proposals[n] = Proposal(edits, STALLED, proposals[n].calls + calls)
    return proposals


def _descents(
    batch: Batch,
    open_pairs: Sequence[int],
    aspects: Sequence[np.ndarray],
    settings: CounterSettings,
    start: Start,
) -> Iterator[tuple[int, Edits, int]]:
    """For each of the `open_pairs`: its position, its edits and the scores spent."""
    names = list(batch[0].allowed.fields)
    # Padding is free here, so all pairs count as one length and share their last, slow steps.
    pair_bytes = 48 * max(len(names), batch[0].vectors.head.width)
    for members in batch.groups([1] * len(open_pairs), pair_bytes):
        group = [open_pairs[n] for n in members]
        cases = [batch[n] for n in group]
        shifts = AspectShifts(cases, [aspects[n] for n in group], settings, start)
        best, calls = descend(cases, shifts, settings, [case.allowed.max_size for case in cases])
        for n, delta, spent in zip(group, best, calls, strict=True):
            quality = batch[n].vectors.item_vector
            edits = tuple(
                number_edit(
                    "aspect", names[column], quality[column], max(0, quality[column] + change)
                )
                for column, change in zip(aspects[n], () if delta is None else delta, strict=False)
                if change
            )
            yield n, edits, int(spent)
