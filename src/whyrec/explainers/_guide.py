"""Cheap guesses at which edits will work. They order a search, and never prove anything."""

from collections.abc import Sequence

import numpy as np

from whyrec.explainers._context import Context, Projected
from whyrec.explainers._edits import WORD_KINDS, Edit, Edits, apply_edits, slot
from whyrec.recommenders import Pair, VectorRanker


class Guide:
    """For a ranker that shows only scores: edits are taken to add up as they did alone."""

    def __init__(self, context: Context, pair: Pair, gaps: dict[frozenset[Edit], float]) -> None:
        self.context, self.pair, self.gaps = context, pair, gaps
        self.editable = context.editable(pair)

    def needs_measuring(self, edit: Edit) -> bool:
        """Whether the edit must be tried alone before it can be guessed at."""
        return True

    def next_gaps(self, chosen: Edits, edits: Sequence[Edit]) -> np.ndarray:
        """The gap after each edit, on top of `chosen`, which has been measured."""
        return self.gaps[frozenset(chosen)] + np.array([self._effect(edit) for edit in edits])

    def set_gaps(self, sets: Sequence[Edits]) -> np.ndarray:
        return self.gaps[frozenset()] + np.array([sum(map(self._effect, s)) for s in sets])

    def plan(self, chosen: Edits, edits: Sequence[Edit], most: int) -> tuple[list[Edit], bool]:
        """Up to `most` further edits, taken greedily, and whether they should cross."""
        gap = self.gaps[frozenset(chosen)]
        plan: list[Edit] = []
        for edit in sorted(edits, key=self._effect):
            if gap < 0 or len(plan) == most or self._effect(edit) >= 0:
                break
            if self.editable.fits((*chosen, *plan, edit)):
                plan.append(edit)
                gap += self._effect(edit)
        return plan, gap < 0

    def _effect(self, edit: Edit) -> float:
        start = self.gaps[frozenset()]
        return self.gaps.get(frozenset([edit]), start) - start


class VectorGuide(Guide):
    """Guesses from word vectors, taken from the item as it is after the edits so far."""

    def __init__(self, context: Context, pair: Pair, gaps: dict[frozenset[Edit], float]) -> None:
        super().__init__(context, pair, gaps)
        self.ranker: VectorRanker = context.vector_ranker
        self._moves: dict[Edit, np.ndarray] = {}
        self._last: tuple[Edits, Projected] = (), context.projected(pair.item)

    def needs_measuring(self, edit: Edit) -> bool:
        return edit.kind in ("replace", "insert")

    def _gaps_at(self, projected: np.ndarray) -> np.ndarray:
        raw = self.ranker.head.raw(self.ranker.states([self.pair.user_id]), projected)
        return self.pair.gap(raw)

    def _position(self, edit: Edit) -> int:
        return self.editable.positions[edit.field, edit.start]

    def _fixed_moves(self, edits: Sequence[Edit]) -> np.ndarray:
        """How each edit alone moves the item; zeros for removals, which depend on the others."""
        context, item = self.context, self.pair.item
        new = [edit for edit in edits if edit.kind != "remove" and edit not in self._moves]
        if words := [edit for edit in new if edit.kind in WORD_KINDS]:
            listings = [(item, apply_edits(context.items, item, [edit])) for edit in words]
            moved = self.ranker.project(self.ranker.items.encode(listings))
            self._moves |= zip(words, moved - context.projected(item).whole, strict=True)
        if others := [edit for edit in new if edit.kind not in WORD_KINDS]:
            values = [
                (e.field, float(e.after or 0) if e.kind == "number" else e.after) for e in others
            ]
            self._moves |= zip(
                others, context.field_changes(self.editable.listing, values), strict=True
            )
        none = np.zeros(self.ranker.head.width, np.float32)
        return np.stack([self._moves.get(edit, none) for edit in edits])

    def _present(self, chosen: Sequence[Edit]) -> np.ndarray:
        present = np.ones(len(self.editable.words), bool)
        present[[self._position(edit) for edit in chosen if edit.kind == "remove"]] = False
        return present

    def _after(self, chosen: Edits) -> Projected:
        """The edited item's own vectors, each in its original word's row."""
        if self._last[0] != chosen:
            original, present = self.context.projected(self.pair.item), self._present(chosen)
            listing = apply_edits(self.context.items, self.pair.item, chosen)
            (vectors,) = self.ranker.items.encode_words([(self.pair.item, listing)])
            edited = self.context.project(vectors, listing)
            words = original.words.copy()
            # An insertion shifts the rows, and then the original vectors must do.
            if np.array_equal(edited.fields, original.fields[present]):
                words[present] = edited.words
            state = Projected(words, original.fields, np.zeros_like(edited.rest))
            state.rest = edited.whole - state.weighted(present[None])[0]
            self._last = chosen, state
        return self._last[1]

    def _moves_from(
        self, state: Projected, present: np.ndarray, edits: Sequence[Edit]
    ) -> np.ndarray:
        moves = self._fixed_moves(edits)
        if rows := [row for row, edit in enumerate(edits) if edit.kind == "remove"]:
            moves[rows] = state.removal_changes(present)[[self._position(edits[r]) for r in rows]]
        return moves

    def next_gaps(self, chosen: Edits, edits: Sequence[Edit]) -> np.ndarray:
        state, present = self._after(chosen), self._present(chosen)
        return self._gaps_at(
            state.weighted(present[None]) + self._moves_from(state, present, edits)
        )

    def set_gaps(self, sets: Sequence[Edits]) -> np.ndarray:
        weights = np.stack([self._present(edits) for edits in sets])
        self._fixed_moves(list(dict.fromkeys(edit for edits in sets for edit in edits)))
        moves = np.stack([self._fixed_moves(edits).sum(0) for edits in sets])
        return self._gaps_at(self.context.projected(self.pair.item).weighted(weights) + moves)

    def plan(self, chosen: Edits, edits: Sequence[Edit], most: int) -> tuple[list[Edit], bool]:
        state, present = self._after(chosen), self._present(chosen)
        here, gap = state.weighted(present[None])[0], self.gaps[frozenset(chosen)]
        plan: list[Edit] = []
        edits = list(edits)
        while gap >= 0 and len(plan) < most:
            if present.sum() <= 1:
                edits = [edit for edit in edits if edit.kind != "remove"]
            if not edits:
                break
            moves = self._moves_from(state, present, edits)
            gaps = self._gaps_at(here + moves)
            best = int(gaps.round(4).argmin())
            if gaps[best] >= gap:
                break
            plan.append(edits[best])
            here, gap, present = here + moves[best], gaps[best], self._present((*chosen, *plan))
            edits = [edit for edit in edits if slot(edit) != slot(plan[-1])]
        return plan, gap < 0
