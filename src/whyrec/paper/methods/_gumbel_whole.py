"""Eq. 7 as printed: any word may take any word's candidate, and a category any of its values."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from whyrec.causes import REPLACEMENTS_A_WORD, Offer, replacement
from whyrec.core import Edit, Edits, spelling
from whyrec.paper.methods._descent import Relaxation
from whyrec.paper.methods._gumbel_narrow import (
    NEVER,
    GumbelSettings,
    Menu,
    SoftEdits,
    gumbel_softmax,
    logit_step,
)
from whyrec.ranking import padded
from whyrec.runtime import matmul
from whyrec.search import Batch, Case


@dataclass
class Block:
    """Rows of Theta that choose from one pool: a field's words, or all categories and days.

    Column 0 is each row's original. Any other takes the row's `own` out of the projected item, and
    puts in that column's row of `pool`. `fluency` is L.
    """

    logits: np.ndarray
    fluency: np.ndarray
    pool: np.ndarray
    own: np.ndarray
    edit: Callable[[int, int], Edit]

    def move(self, sample: np.ndarray) -> np.ndarray:
        return matmul(sample[:, 1:].sum(0), self.pool) - matmul(1 - sample[:, 0], self.own)

    def slope(self, gradient: np.ndarray) -> np.ndarray:
        slope = np.zeros_like(self.logits)
        slope[:, 1:] = matmul(self.pool, gradient) - matmul(self.own, gradient)[:, None]
        return slope


class ItemMatrix:
    """One pair's Theta. `other_fluency` is the share of pi . L that words without a row add."""

    def __init__(self, case: Case, blocks: list[Block], other_fluency: float) -> None:
        self.case, self.blocks, self.other_fluency = case, blocks, other_fluency
        # A copy, so that a second try with a longer shortlist starts from the same seed.
        self._draw = copy.deepcopy(case.rng)
        self._samples: list[np.ndarray] = []

    def move(self, temperature: float) -> np.ndarray:
        """Draws a sample, and gives how it moves the projected item."""
        self._samples = [
            gumbel_softmax(block.logits, self._noise(block.logits.shape), temperature)
            for block in self.blocks
        ]
        moves = (b.move(sample) for b, sample in zip(self.blocks, self._samples, strict=True))
        return sum(moves, np.zeros(self.case.vectors.head.width, np.float32))

    def _noise(self, shape: tuple[int, ...]) -> np.ndarray:
        # Gumbel noise, several times as fast as the generator's own.
        return -np.log(self._draw.standard_exponential(shape, np.float32) + 1e-30)

    def descend(self, gradient: np.ndarray, settings: GumbelSettings) -> None:
        both = list(zip(self.blocks, self._samples, strict=True))
        fluency = self.other_fluency + sum(float((s * b.fluency).sum()) for b, s in both)
        # L has entries of -1, so pi . L may pass through 0.
        weight = settings.beta / max(fluency**2, 1e-6)
        for block, sample in both:
            slope = block.slope(gradient) - weight * block.fluency
            block.logits += logit_step(sample, slope, settings)

    def choice(self) -> np.ndarray:
        return np.concatenate([[], *(block.logits.argmax(1) for block in self.blocks)])

    def travel(self) -> np.ndarray:
        shares = (gumbel_softmax(block.logits, np.zeros(1), 1)[:, 0] for block in self.blocks)
        return 1 - np.concatenate([[], *shares])

    def edits(self, choice: np.ndarray) -> list[Edit]:
        rows = ((block, row) for block in self.blocks for row in range(len(block.logits)))
        picks = zip(rows, choice.astype(int).tolist(), strict=False)
        return [block.edit(row, column - 1) for (block, row), column in picks if column]


class WholeMatrix(Relaxation):
    """As `SoftEdits`, which still shifts the numbers.

    In the loss, a borrowed candidate has the vector that it had in its own word's place, as in the
    paper. A discrete edit is judged with its vector in the new place, as the verifier will.
    """

    def __init__(
        self,
        batch: Batch,
        cases: Sequence[Case],
        words: Sequence[np.ndarray],
        settings: GumbelSettings,
    ) -> None:
        self._batch, self._settings = batch, settings
        self._numbers = SoftEdits([Menu(case) for case in cases], settings)
        wanted = [(case, n) for case, chosen in zip(cases, words, strict=True) for n in chosen]
        offers = batch.replacements(wanted)
        swaps = [
            (case.allowed, edit)
            for (case, _), offer in zip(wanted, offers, strict=True)
            for edit, _ in offer
        ]
        vectors, by_word = iter(batch._context.replacement_vectors(swaps)), iter(offers)
        self._all = []
        for case, chosen in zip(cases, words, strict=True):
            own = {int(n): offer for n in chosen if (offer := next(by_word))}
            pool = np.array([next(vectors) for offer in own.values() for _ in offer])
            self._all.append(item_matrix(case, own, pool, settings))
        self._live = self._all
        self._slots = max(len(matrix.choice()) for matrix in self._all)
        self._word_moves: dict[tuple[Case, Edit], np.ndarray] = {}

    def keep(self, rows: np.ndarray) -> None:
        self._numbers.keep(rows)
        self._live = [self._live[n] for n in rows]

    def position(self) -> np.ndarray:
        moves = [matrix.move(self._settings.temperature) for matrix in self._live]
        return self._numbers.position() + np.stack(moves)

    def descend(self, gradient: np.ndarray) -> None:
        self._numbers.descend(gradient)
        for matrix, own in zip(self._live, gradient, strict=True):
            matrix.descend(own, self._settings)

    def choice(self) -> np.ndarray:
        return self._joined([matrix.choice() for matrix in self._live], self._numbers.choice())

    def travel(self) -> np.ndarray:
        return self._joined([matrix.travel() for matrix in self._live], self._numbers.travel())

    def _joined(self, slots: list[np.ndarray], numbers: np.ndarray) -> np.ndarray:
        return np.hstack([padded([np.zeros(self._slots), *slots])[1:], numbers])

    def place(self, rows: np.ndarray, choice: np.ndarray) -> np.ndarray:
        points = self._numbers.place(rows, choice[:, self._slots :])
        chosen = [
            (at, self._live[row].case, edit)
            for at, row in enumerate(rows)
            for edit in self._live[row].edits(choice[at])
        ]
        self._encode([(case, edit) for _, case, edit in chosen if edit.kind == "replace"])
        for at, case, edit in chosen:
            is_word = edit.kind == "replace"
            points[at] += self._word_moves[case, edit] if is_word else case.vectors.moves([edit])[0]
        return points

    def _encode(self, swaps: list[tuple[Case, Edit]]) -> None:
        if not (new := [swap for swap in swaps if swap not in self._word_moves]):
            return
        for (case, edit), row in zip(new, self._batch.replacement_rows(new), strict=True):
            item, n = case.vectors.item, case.allowed.positions[edit.field, edit.start]
            self._word_moves[case, edit] = (row - item.words[n]) / item.counts[n]

    def edits(self, pair: int, choice: np.ndarray) -> Edits:
        """`pair` counts among those that the descent began with."""
        return (*self._all[pair].edits(choice), *self._numbers.edits(pair, choice[self._slots :]))


def item_matrix(
    case: Case, offers: dict[int, Offer], vectors: np.ndarray, settings: GumbelSettings
) -> ItemMatrix:
    """`offers` are by the word's position, and `vectors` has a row for each of their candidates."""
    words = case.allowed.words
    blocks = [
        _word_block(case, list(positions), offers, vectors, settings)
        for _, positions in groupby(offers, lambda n: words[n].field)
    ]
    usual = np.concatenate([block.fluency[:, 0] for block in blocks]).mean() if blocks else 0
    if case.allowed.switches:
        blocks.append(_switch_block(case, settings))
    return ItemMatrix(case, blocks, float(usual) * (len(words) - len(offers)))


def _word_block(
    case: Case,
    positions: list[int],
    offers: dict[int, Offer],
    vectors: np.ndarray,
    settings: GumbelSettings,
) -> Block:
    item, words = case.vectors.item, [case.allowed.words[n] for n in positions]
    new = [edit.after or "" for offer in offers.values() for edit, _ in offer]
    spellings = np.array(list(map(spelling, new)))
    fluency = np.full((len(words), 1 + len(new)), -1, np.float32)
    for row, n in zip(fluency, positions, strict=True):
        row[0] = max(logit for _, logit in offers[n])
        for edit, logit in offers[n]:
            row[1:][spellings == spelling(edit.after or "")] = logit
    is_open = spellings != np.array([word.spelling for word in words])[:, None]
    owners = np.repeat(list(offers), [len(offer) for offer in offers.values()])
    is_own, count = owners == np.array(positions)[:, None], item.counts[positions[0]]
    return Block(
        _first_logits([is_own, is_open & ~is_own], settings),
        fluency,
        case.vectors.word_rows(words[0].field, vectors) / count,
        item.words[positions] / count,
        lambda row, column: replacement(words[row], new[column]),
    )


def _switch_block(case: Case, settings: GumbelSettings) -> Block:
    fields = case.allowed.switches
    edits = [edit for options in fields.values() for edit in options]
    is_open = np.array([[edit.field == name for edit in edits] for name in fields])
    logits, pool = _first_logits([is_open], settings), case.vectors.moves(edits)
    own = np.zeros((len(fields), pool.shape[1]), np.float32)
    return Block(logits, np.zeros_like(logits), pool, own, lambda _, column: edits[column])


def _first_logits(groups: list[np.ndarray], settings: GumbelSettings) -> np.ndarray:
    """Each of the `groups` marks some columns of each row, which together weigh at most as five do.

    If they all started level, a word's own candidates would be lost among the borrowed.
    """
    others = np.full(groups[0].shape, NEVER)
    for group in groups:
        crowding = np.maximum(group.sum(1, keepdims=True) / REPLACEMENTS_A_WORD, 1)
        others = np.where(group, -settings.temperature * np.log(crowding), others)
    return np.insert(others, 0, settings.original_logit, axis=1).astype(np.float32)
