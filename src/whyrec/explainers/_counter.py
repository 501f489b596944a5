"""CountER, the baseline: Eq. 3 on an item's aspect qualities."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from whyrec.explainers._context import Context, padded
from whyrec.explainers._descent import STALLED, DescentSettings, Relaxation, descend
from whyrec.explainers._edits import number_edit
from whyrec.explainers._explanation import Proposal
from whyrec.recommenders import Pair
from whyrec.runtime import PickedRows


class CounterSettings(DescentSettings):
    gamma: float = Field(1.0, ge=0)
    threshold: float = Field(0.1, gt=0)
    patience: int = Field(50, ge=0)


class AspectShifts(Relaxation):
    """Minimises |delta|^2 + gamma |delta|_1 + the hinge, for -quality <= delta <= 0."""

    # The edits are the relaxed ones less the smallest, so they all but never cross any sooner.
    look_within = 0.05

    def __init__(
        self,
        context: Context,
        pairs: Sequence[Pair],
        aspects: Sequence[np.ndarray],
        settings: CounterSettings,
    ) -> None:
        ranker = context.vector_ranker
        self.settings = settings
        table = ranker.project(np.eye(ranker.items.tabular.width, dtype=np.float32))
        self.units = PickedRows(table, padded(aspects, np.int64, fill=-1))
        self.start = ranker.projected[[pair.item for pair in pairs]]
        qualities = zip(pairs, aspects, strict=True)
        self.floor = -padded(
            [ranker.items.vectors[pair.item, columns] for pair, columns in qualities]
        )
        self.delta = np.zeros_like(self.floor)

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
        return -self.delta

    def keep(self, rows: np.ndarray) -> None:
        super().keep(rows)
        self.units = self.units[rows]


def lowerable(context: Context, pair: Pair) -> np.ndarray:
    """The item's aspects that the user has mentioned too."""
    ranker = context.vector_ranker
    shared = (ranker.user_vector(pair.user_id) > 0) & (ranker.items.vectors[pair.item] > 0)
    names = list(ranker.items.tabular.fields)
    return np.array(
        [n for n in np.flatnonzero(shared) if context.rules.allows("aspect", names[n])], int
    )


def search(context: Context, pairs: Sequence[Pair], settings: CounterSettings) -> list[Proposal]:
    items = context.vector_ranker.items
    names = list(items.tabular.fields)
    aspects = [lowerable(context, pair) for pair in pairs]
    proposals = [
        Proposal(reason="the user has mentioned none of the item's aspects") for _ in pairs
    ]
    open_pairs = [n for n, columns in enumerate(aspects) if len(columns)]
    # Padding is free here, so all pairs count as one length and share their last, slow steps.
    pair_bytes = 48 * max(len(names), context.vector_ranker.head.width)
    for bucket in context.buckets([1] * len(open_pairs), pair_bytes):
        group = [open_pairs[n] for n in bucket]
        batch = [pairs[n] for n in group]
        shifts = AspectShifts(context, batch, [aspects[n] for n in group], settings)
        best, calls = descend(
            context, batch, shifts, settings, [context.rules.max_size] * len(batch)
        )
        for n, delta, spent in zip(group, best, calls, strict=True):
            quality = items.vectors[pairs[n].item]
            edits = tuple(
                number_edit(
                    "aspect", names[column], quality[column], max(0, quality[column] + change)
                )
                for column, change in zip(aspects[n], () if delta is None else delta, strict=False)
                if change
            )
            proposals[n] = Proposal(edits, STALLED, int(spent))
    return proposals
