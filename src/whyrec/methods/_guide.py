"""Estimate each edit's effect without calling the recommender, to order `minimal`'s search.

A gap is the item's score minus the margin. Below 0 it has left the top K. For a why-not the sign
is turned round. An estimate never enters a proof.
"""

from collections.abc import Sequence

import numpy as np

from whyrec.core import Edit, Edits, slot
from whyrec.methods._edit_record import Measurements
from whyrec.ranking import ProjectedItem


class Guide:
    """For a recommender that shows only scores: edits are taken to add up as they did alone."""

    def __init__(self, measured: Measurements) -> None:
        self.measured, self.allowed = measured, measured.case.allowed

    def needs_measuring(self, edit: Edit) -> bool:
        """Whether the edit must be tried alone before its effect can be estimated."""
        return True

    def rounded(self, gaps: np.ndarray) -> np.ndarray:
        """Gaps without the last digits, which batching moves and which must not decide an order."""
        return gaps

    def next_gaps(self, chosen: Edits, edits: Sequence[Edit]) -> np.ndarray:
        """The gap after each edit, on top of `chosen`, which has been measured."""
        effects = [self.measured.effect([edit]) for edit in edits]
        return self.measured.gaps[frozenset(chosen)] + np.array(effects)

    def set_gaps(self, sets: Sequence[Edits]) -> np.ndarray:
        """The gap after each set of edits."""
        effects = [sum(self.measured.effect([edit]) for edit in edits) for edits in sets]
        return self.measured.gaps[frozenset()] + np.array(effects)

    def plan(self, chosen: Edits, edits: Sequence[Edit], most: int) -> list[Edit]:
        """Up to `most` further edits, taken greedily until the gap should be below 0."""
        gap = self.measured.gaps[frozenset(chosen)]
        plan: list[Edit] = []
        for edit in sorted(edits, key=lambda edit: self.measured.effect([edit])):
            effect = self.measured.effect([edit])
            if gap < 0 or len(plan) == most or effect >= 0:
                break
            if self.allowed.fits((*chosen, *plan, edit)):
                plan.append(edit)
                gap += effect
        return plan


class VectorGuide(Guide):
    """Estimates from word vectors, taken from the item as it is after the edits so far."""

    def __init__(self, measured: Measurements) -> None:
        super().__init__(measured)
        self.vectors = measured.case.vectors
        self._last: tuple[Edits, ProjectedItem] = (), self.vectors.item

    def needs_measuring(self, edit: Edit) -> bool:
        return edit.kind in ("replace", "insert")

    def rounded(self, gaps: np.ndarray) -> np.ndarray:
        return gaps.round(4)

    def _position(self, edit: Edit) -> int:
        return self.allowed.positions[edit.field, edit.start]

    def _fixed_moves(self, edits: Sequence[Edit]) -> np.ndarray:
        """How each edit alone moves the item; zeros for removals, which depend on the others."""
        moves = np.zeros((len(edits), self.vectors.head.width), np.float32)
        if rows := [row for row, edit in enumerate(edits) if edit.kind != "remove"]:
            moves[rows] = self.vectors.moves([edits[row] for row in rows])
        return moves

    def _present(self, chosen: Sequence[Edit]) -> np.ndarray:
        present = np.ones(len(self.allowed.words), bool)
        present[[self._position(edit) for edit in chosen if edit.kind == "remove"]] = False
        return present

    def _after(self, chosen: Edits) -> ProjectedItem:
        """The edited item's own vectors, each in its original word's row."""
        if self._last[0] != chosen:
            original, present = self.vectors.item, self._present(chosen)
            edited, words = self.vectors.encoded(chosen), original.words.copy()
            # An insertion shifts the rows, and then the original vectors must do.
            if np.array_equal(edited.fields, original.fields[present]):
                words[present] = edited.words
            state = ProjectedItem(words, original.fields, np.zeros_like(edited.rest))
            state.rest = edited.whole - state.weighted(present[None])[0]
            self._last = chosen, state
        return self._last[1]

    def _moves_from(
        self, state: ProjectedItem, present: np.ndarray, edits: Sequence[Edit]
    ) -> np.ndarray:
        moves = self._fixed_moves(edits)
        if rows := [row for row, edit in enumerate(edits) if edit.kind == "remove"]:
            moves[rows] = state.removal_moves(present)[[self._position(edits[r]) for r in rows]]
        return moves

    def next_gaps(self, chosen: Edits, edits: Sequence[Edit]) -> np.ndarray:
        state, present = self._after(chosen), self._present(chosen)
        here = state.weighted(present[None])
        return self.vectors.gaps(here + self._moves_from(state, present, edits))

    def set_gaps(self, sets: Sequence[Edits]) -> np.ndarray:
        weights = np.stack([self._present(edits) for edits in sets])
        # One call first, so that all the new words are encoded in one batch.
        self._fixed_moves(list(dict.fromkeys(edit for edits in sets for edit in edits)))
        moves = np.stack([self._fixed_moves(edits).sum(0) for edits in sets])
        return self.vectors.gaps(self.vectors.item.weighted(weights) + moves)

    def plan(self, chosen: Edits, edits: Sequence[Edit], most: int) -> list[Edit]:
        state, present = self._after(chosen), self._present(chosen)
        here, gap = state.weighted(present[None])[0], self.measured.gaps[frozenset(chosen)]
        plan: list[Edit] = []
        edits = list(edits)
        while gap >= 0 and len(plan) < most:
            if present.sum() <= 1:
                edits = [edit for edit in edits if edit.kind != "remove"]
            if not edits:
                break
            moves = self._moves_from(state, present, edits)
            gaps = self.vectors.gaps(here + moves)
            best = int(self.rounded(gaps).argmin())
            if gaps[best] >= gap:
                break
            plan.append(edits[best])
            here, gap, present = here + moves[best], gaps[best], self._present((*chosen, *plan))
            edits = [edit for edit in edits if slot(edit) != slot(plan[-1])]
        return plan
